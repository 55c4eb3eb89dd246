"""What is written or recorded from the source is up to date."""

import json
import re
import shutil
from collections import defaultdict
from pathlib import Path

import pytest

from benchmarks import baseline, page
from recipes import architecture, cycles
from stapes.report.budget import measure
from stapes.rom import load, shipped

TOP = Path(__file__).parent.parent


def test_the_architecture_page_is_that_of_the_source():
    written = architecture.PAGE.read_text(encoding="utf-8")
    assert written == architecture.page(), "run invoke architecture"


def test_the_architecture_page_accounts_for_every_byte_of_the_arena():
    named = {field.start + at for field in architecture.whole_arena() for at in range(field.size)}
    assert named == set(range(load("commands").arena_bytes))


@pytest.mark.parametrize("name", shipped())
def test_a_shipped_rom_keeps_up_within_its_stack_and_no_count_of_cycles_has_grown(name):
    used = measure(load(name))
    assert 0 < used.stack_bytes <= 256
    assert 5e6 < used.cycles_per_second <= (16e6 if name == "commands" else 25e6)
    assert 0 < used.quiet_cycles_per_second <= 6e6
    assert used.worst_frame_load <= 0.5 and used.lowest_clock_hz <= 48e6
    recorded = json.loads(cycles.RECORD.read_text())[name]
    grown = {what: count for what, count in cycles.counts(used).items() if count > recorded[what]}
    assert not grown, "if that is worth it, run invoke cycles"


@pytest.mark.skipif(not shutil.which(baseline.COMPILER), reason=f"needs {baseline.COMPILER}")
def test_the_kernels_give_what_c_does_in_fewer_cycles():
    counts = baseline.compare(load("commands").model)
    for kind in baseline.KERNELS:
        assert counts["assembler"][kind] < min(counts["plain"][kind], counts["paired"][kind])


def test_one_section_of_the_figures_is_written_and_the_others_stay():
    old = page.PAGE.read_text(encoding="utf-8")
    section = page.template("board").format_map(defaultdict(lambda: "| measured again |"))
    new = page.with_section(old, section)
    before, after = (re.split(r"^## ", text, flags=re.M) for text in (old, new))
    assert len(before) == len(after) == 1 + len(page.SECTIONS)
    changed = [text for text in after if text not in before]
    assert len(changed) == 1 and "| measured again |" in changed[0]


def test_a_section_that_fails_keeps_its_figures_and_stops_no_other(tmp_path, monkeypatch):
    def measured(name, corpus):
        if name == "board":
            raise RuntimeError("no image")
        return page.template(name).partition("\n")[0] + "\n\nmeasured again"

    copy = Path(shutil.copy(page.PAGE, tmp_path))
    monkeypatch.setattr(page, "PAGE", copy)
    monkeypatch.setattr(page, "measure_apart", measured)
    assert page.run(["cycles", "board", "speed"], tmp_path, workers=1) == ["board"]
    written = copy.read_text(encoding="utf-8")
    assert written.count("\n\nmeasured again\n") == 2 and "RAM as a voice module" in written


def test_the_readmes_percentages_are_on_the_page_of_figures():
    readme = (TOP / "README.md").read_text(encoding="utf-8")
    quoted = set(re.findall(r"\d+\.\d%", readme))
    assert quoted and quoted <= set(re.findall(r"\d+\.\d%", page.PAGE.read_text(encoding="utf-8")))
