"""examples/inspection in headless Chromium, from sound to the row in its database."""

import json
import runpy
import sqlite3
from contextlib import closing
from functools import cache

import numpy as np
import pytest
from exported import SERIAL, needs
from playwright.sync_api import expect

from benchmarks.inspection import EXAMPLE
from recipes.voices import say
from stapes.board.emulated import start_board
from stapes.board.interpreter import is_downloaded
from stapes.board.parts import MODELS
from stapes.sound.files import RATE

pytestmark = pytest.mark.xdist_group("browser")

SENTENCES = "go to wheels", "tyre pressure thirty two", "go to cabin", "verdict unsafe"
STORED = {"badge": "7", "registration": "AB12", "tyre_pressure": "32", "verdict": "unsafe"}


@cache
def speech(*texts):
    """This voice was trained on, so these tests say nothing about accuracy."""
    needs("flite")
    clips = (say(text, "slt", np.random.default_rng(0)) for text in texts)
    return np.concatenate([np.pad(clip, (RATE // 5, RATE)) for clip in clips])


@pytest.fixture
def checklist(visit, tmp_path):
    """Open the example with its first two fields typed in."""

    def open_checklist(sound=None):
        with runpy.run_path(EXAMPLE / "server.py")["serve"](tmp_path / "kept.db", 0) as own:
            page = visit(own.files, sound, home=own.home, answer=own.answer, script=SERIAL)
        page.fill("[name=badge]", STORED["badge"])
        page.fill("[name=registration]", STORED["registration"])
        return page

    return open_checklist


def stored(folder):
    with closing(sqlite3.connect(folder / "kept.db")) as database:
        rows = [json.loads(row) for (row,) in database.execute("SELECT answers FROM inspections")]
    return [{name: value for name, value in row.items() if value not in ("", "0")} for row in rows]


def test_an_inspection_is_spoken_to_the_microphone_and_stored(checklist, tmp_path):
    page = checklist(speech(*SENTENCES, "submit", "yes"))
    page.get_by_role("button", name="Listen").click()
    expect(page.locator("#outcome")).to_have_text("Saved as inspection 1.")
    assert stored(tmp_path) == [STORED]


def test_an_inspection_is_spoken_to_a_board_and_stored(checklist, tmp_path):
    if not is_downloaded(MODELS["pico"]):
        pytest.skip("needs MicroPython: `stapes emulate commands --seconds 0` downloads it")
    page, board = checklist(), start_board(EXAMPLE / "inspection.rom")
    page.get_by_role("button", name="Use a board").click()
    page.wait_for_function("() => wire.send")

    def run(seconds):
        for _ in range(round(10 * seconds)):
            board.run(0.1)
            exchange = "(text) => (wire.send(text), [wire.written, (wire.written = '')][0])"
            board.usb.send(page.evaluate(exchange, board.usb.received.decode()).encode())
            board.usb.received.clear()

    run(1)
    board.play(sound := speech(*SENTENCES, "submit", "yes"))
    run(len(sound) / RATE)
    expect(page.locator("#outcome")).to_have_text("Saved as inspection 1.")
    assert stored(tmp_path) == [STORED]


def test_a_reload_or_a_stopped_server_loses_no_entry_and_the_page_fits_a_phone(checklist, tmp_path):
    page = checklist()
    page.set_viewport_size({"width": 320, "height": 568})
    page.get_by_role("button", name="Next page").click()
    page.fill("[name=tyre_pressure]", "32")
    page.reload()
    expect(page.locator("[name=tyre_pressure]")).to_have_value("32")
    assert page.evaluate("document.documentElement.scrollWidth") == 320
    page.get_by_role("button", name="Submit").click()  # which shows the field that is missing
    page.select_option("[name=verdict]", "unsafe")
    page.route("**/save", lambda route: route.abort(), times=1)
    page.get_by_role("button", name="Submit").click()
    expect(page.locator("#outcome")).to_contain_text("not saved")
    page.reload()
    page.get_by_role("button", name="Submit").click()
    expect(page.locator("#outcome")).to_have_text("Saved as inspection 1.")
    expect(page.locator("[name=badge]")).to_have_value("")
    assert stored(tmp_path) == [STORED]
