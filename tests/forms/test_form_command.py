"""`stapes train --form`, and what the other commands do with its ROM."""

import json
from dataclasses import replace
from pathlib import Path

import pytest

from benchmarks.inspection import EXAMPLE
from command_line import runner
from spoken_forms import form_of, rom_of, sections
from stapes.forms.fitting import NO_ROOM, fitted
from stapes.rom import load, save
from stapes.rom.link import link
from stapes.rom.model import RSC164

PAGE = """<form><label>Weight [red] <input name=a type=number min=1 max=9></label>
<label>Wait <input name=b type=checkbox></label><label>Notes <textarea name=c></textarea></label>"""


@pytest.fixture
def stapes(monkeypatch, capsys, tmp_path):
    """Lines are joined, since the console wraps them."""
    run = runner(monkeypatch, capsys, tmp_path)
    return lambda *given: " ".join(run(*given).split())


def test_training_says_what_can_be_said_and_the_export_gives_the_tag(stapes):
    Path("page.html").write_text(PAGE)
    printed = stapes("train --form page.html -o page.rom")
    assert "a number from 1 to 9" in printed and "2 of 3 fields can be spoken" in printed
    assert '"Notes" (c) cannot be spoken: it takes free text' in printed
    assert '"Weight [red]" (a) and "Wait" (b) sound alike' in printed
    assert 'src="voice/stapes-form.js"' in stapes("export page.rom --web voice")
    about = json.loads(Path("voice/stapes-rom.json").read_bytes())
    assert [field["name"] for field in about["form"]["fields"]] == ["a", "b"]
    assert "--web" in stapes("export page.rom --c library", 1)
    assert "its page" in stapes(
        "flash page.rom --board pico-inmp441 --uf2 page.uf2 --pin {a=3}=15:set", 1
    )
    assert not Path("library").exists() and not Path("page.uf2").exists()


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("gone.html", "cannot read gone.html"),
        ("http://localhost/page.html", "Save the page as a file first"),
        ("notes.html", "no field of notes.html can be spoken"),
        ("notes.html --mode spot", "a form takes no"),
    ],
)
def test_a_page_that_cannot_be_trained_writes_nothing(stapes, line, message):
    Path("notes.html").write_text("<textarea name=c></textarea>")
    assert message in stapes(f"train --form {line} -o page.rom", 1)
    assert not Path("page.rom").exists()


def test_the_largest_fields_are_left_out_of_a_page_that_does_not_fit():
    page = sections("<input name=a type=checkbox><input name=b type=date><input name=c type=tel>")

    def fits(form):
        return sum(own.rom_bytes() for own in form.grammars.values()) < 4000

    form = fitted(page, fits)
    assert [own.field.name for own in form.fields] == ["a", "c"]
    assert [*form.unserved.values()] == [NO_ROOM]


def test_a_forms_description_is_kept_in_the_file_and_not_in_the_image(tmp_path):
    model = rom_of(PAGE).model
    save(model, tmp_path / "page.rom")
    again = load(tmp_path / "page.rom").model
    assert again.form == model.form != ""
    assert link(again).image == link(model).image == link(replace(model, form="")).image


def test_the_examples_rom_is_of_todays_page_and_has_every_field_within_the_budget():
    form = form_of((EXAMPLE / "index.html").read_text(encoding="utf-8"))
    rom = load(EXAMPLE / "inspection.rom")
    assert json.loads(rom.model.form).items() >= json.loads(json.dumps(form.description())).items()
    assert (len(form.fields), form.unserved, rom.model.budget) == (25, {}, RSC164)
    assert rom.rom_bytes <= RSC164.rom_bytes and rom.arena_bytes <= 384
