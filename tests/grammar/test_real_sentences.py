"""Real networks under grammars: the budgets, tens and teens, the flights example, and floors."""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from benchmarks import grammars, orders
from benchmarks.templates import FLIGHTS
from stapes.acoustic.checkpoint import load_checkpoint
from stapes.chip.pc import PcChip
from stapes.cli.main import main
from stapes.report.budget import measure
from stapes.report.word_errors import word_errors
from stapes.rom import Rom, load
from stapes.rom.model import PICO, RSC164, Budget
from stapes.sound.files import read
from stapes.training.build.assemble import rom_needed

CASES = Path(__file__).parents[1] / "cases"


def test_forty_minutes_is_not_fourteen():
    chip = PcChip(Rom("timer", grammars.made(grammars.TIMER)))
    (event,) = chip.listen([read(CASES / "timer" / "set-a-timer-for-forty-minutes.flac")])
    assert event.slots == {"minutes": 40}


def test_the_pico_budget_has_a_larger_network_and_beam_and_still_keeps_up(tmp_path, capsys):
    options = ["--grammar", str(FLIGHTS), "-o", str(path := tmp_path / "flights.rom")]
    assert main(["train", *options]) != 0
    assert "--budget pico" in capsys.readouterr().err
    assert main(["train", *options, "--budget", "pico"]) == 0
    rom = load(path)
    assert rom.model.budget.name == "pico" and rom.model.tokens > 60
    assert len(rom.model.blocks) > len(load_checkpoint().model.blocks)
    assert measure(rom).worst_frame_load < 1


def test_a_grammar_with_no_wildcard_keeps_up_in_the_pico_budget_too():
    assert measure(Rom("timer", grammars.made(grammars.TIMER, budget=PICO))).worst_frame_load < 1


@pytest.mark.parametrize("budget", [Budget(PICO.rom_bytes, 384), Budget(90_000, PICO.ram_bytes)])
def test_a_budget_with_no_room_for_the_large_network_gets_the_base(budget):
    assert len(grammars.made(grammars.TIMER, budget=budget).blocks) == 3


def test_a_grammar_that_is_a_little_too_large_takes_room_from_the_network(tmp_path):
    (path := tmp_path / "a.jsgf").write_text("public <a> = <amount> by <date>;")
    small = grammars.made(path)
    assert rom_needed(small) <= RSC164.rom_bytes
    sizes = [
        sum(len(block.hidden) for block in own.blocks) for own in (small, load_checkpoint().model)
    ]
    assert 0.8 * sizes[1] < sizes[0] < sizes[1]


def test_the_flights_program_answers_each_template_and_asks_again_when_unsure():
    def event(template, sure=0.98, **slots):
        slots = {"template": template, **slots}
        return {"word": "x", "slots": slots, "confidences": dict.fromkeys(slots, sure)}

    trip = {"from": "Boston", "to": "Denver", "period": "evening", "day": "tuesday"}
    templates = "flights", "fares", "airlines", "times", "aircraft", "meals", "count"
    events = [event(name, **trip) for name in templates]
    events += [event("ground", city="Dallas"), event("count", to="Tampa", day="tomorrow")]
    events += [event("fares", 0.72), {"word": None}]
    lines = "".join(f"{json.dumps(own)}\n" for own in events)
    program = [sys.executable, FLIGHTS.with_name("main.py")]
    ran = subprocess.run(program, input=lines, capture_output=True, text=True, check=True)
    assert [line.strip() for line in ran.stdout.splitlines() if "template" not in line] == [
        *("Continental 412 Boston Denver 18:30", "Continental 412 $274", "Continental"),
        *("Continental 412 18:30 21:20", "Continental 412 Boeing 737", "Continental 412 dinner"),
        *("1", "Dallas rental car $45", "0"),
        *("Did you say fares? Please ask again.", "Sorry, I did not understand that."),
    ]


def test_a_noise_is_set_by_its_loudest_moment():
    random = np.random.default_rng(0)
    clip = np.pad(random.normal(0, 3000, 4000), 20_000).astype(np.int16)
    bang = np.pad(random.normal(0, 100, 3000), 9000).astype(np.int16)
    mixed = orders.amid(clip, [bang], 1, 20, random)
    added = mixed - np.pad(clip, (len(mixed) - len(clip)) // 2)
    assert orders.loudest(added) == pytest.approx(300, rel=0.05)


@pytest.mark.xdist_group("orders")
def test_real_orders_are_understood_even_by_a_draft(corpus):
    model = grammars.made(corpus / "orders" / "coffee.jsgf")
    right, wrong = orders.right_and_wrong(orders.heard(model, orders.recorded(corpus)))
    assert right.rate >= 0.74 and wrong.rate <= 0.14


def test_the_digits_of_children_are_understood(corpus):
    said, hear = grammars.childrens_digits(corpus), grammars.hearing(load("digits").model)
    errors = word_errors([*said.values()], [hear(read(path)) for path in said])
    assert errors.word_error.value <= 0.18
