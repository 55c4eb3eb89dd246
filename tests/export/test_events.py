"""C and JavaScript report the events that the PC does, with their text, slots and confidences."""

import json
import re
from functools import cache

import numpy as np
import pytest
from exported import (
    AWKWARD_NAMES,
    HERE,
    TOGETHER,
    TUNES,
    C,
    awkward_rom,
    json_lines,
    node,
    output,
    program,
    spoken,
)
from scripts import RELEASED, silence, tunes

from stapes.chip.base import tuning
from stapes.chip.pc import PcChip
from stapes.export.web import export_web
from stapes.grammar import Grammar
from stapes.rom import load
from stapes.sound.files import RATE, find_sounds, read
from stapes.toolchain.source import abi
from sung import sung_rom
from taught_roms import PASSWORD, take
from tones import play

pytestmark = TOGETHER

TYPES = re.findall(r"^ +STAPES_TYPE_(\w+)", (C / "stapes.h").read_text(), re.M)
VALUES = """public <a> = turn (on | off) {state} [<1-3> {level}] [(up | down)+ {moves}]
    | (stop {'<é> "x" */ ??/'}) {why} {all=true} | go {n=-7} {int=2.5} {big=123456789012}
    | code (<digit> {d})+ | seat ((A. | B) <digit>) {seat} | spell <digits> {__proto__}
    | (red {=ruby} | blue)+ {größe} | set on {state=1} off {state=2} | at <time> {when};"""
GROUPS = """public <a> = size (<0-3> {x} by [<0-3> {y}]) {size} [now {x=9}]
    | path ((<0-2> {x} [and <0-2> {y}]) {point} then)+ | empty ([up {x}] go) {size}
    | deep (((<0-3> {x})+ to) {inner} [down {y}]) {outer} | pay <amount> {sum};"""


def sentences(grammar, *chosen, wake=None):
    rom, sing = sung_rom({"a": grammar}, wake)
    texts = [*chosen, *(words for words, _ in Grammar(grammar).samples(40)), "cbcbcbcbc"]
    opening = play(f"{wake}..") if wake else silence(0.1)
    return rom, [part for text in texts for part in (opening, sing(text), silence(0.7))]


def recordings(name):
    paths = find_sounds(RELEASED / "speech" / name)
    return load(RELEASED / f"{name}.rom"), [np.pad(read(own), (0, 3 * RATE)) for own in paths]


COMMANDS = ("stop", "left", "happy", "yes", "up", "no")
CASES = {
    "commands": lambda: (load("commands"), [spoken(*COMMANDS)], {}),
    "keen spotting": lambda: (
        load("commands"),
        [spoken(*COMMANDS)],
        {"mode": "spot", "sensitivity": 8},
    ),
    "a set that times out": lambda: (
        load("computer"),
        [silence(7), spoken("stop")],
        {"set": load("computer").sets[1]},
    ),
    "awkward names": lambda: (awkward_rom(), [take(f"{own}...") for own in TUNES[:17]], {}),
    "values": lambda: (*sentences(VALUES, "go", "set on off", "at seven oh five"), {}),
    "groups": lambda: (*sentences(GROUPS, "empty go", "pay two point five"), {}),
    "a wake word": lambda: (*sentences("public <a> = go <1-3> {n};", wake="abc"), {}),
    "real sentences": lambda: (*recordings("grammar"), {}),
    "taught words": lambda: (*recordings("taught"), {}),
    "passwords": lambda: (*recordings("password"), {}),
    "keen words do not weaken a password": lambda: (
        tunes(),
        [take(PASSWORD), silence(3), take("ab.cd.db"), silence(3)],
        {"mode": "verify", "sensitivity": 10, "strictness": "strictest"},
    ),
}


@cache
def on_pc(name):
    rom, sounds, settings = CASES[name]()
    chip, samples = PcChip(rom), np.concatenate(sounds)
    chip.timeouts = True
    chip.tune(*map(settings.get, ("mode", "sensitivity", "strictness")))
    if "set" in settings:
        chip.enter(settings["set"])
    events = chip.feed(samples)
    assert events
    return rom, samples.tobytes(), settings, events


def as_python(slots):
    """Turn report.c's slots into Python's values, with every slot's in a list."""

    def value(kind, _, number, text):
        match TYPES[kind]:
            case "GROUP":
                return as_python(text)
            case "TIME":
                assert text == f"{number // 60}:{number % 60:02}"
                return {"hour": [number // 60], "minute": [number % 60]}
            case "TEXT":
                return text
        found = {"NUMBER": number, "DECIMAL": number / 100, "BOOLEAN": bool(number)}[TYPES[kind]]
        assert json.loads(text) == found
        return found

    return {name: [value(*own) for own in values] for name, values in slots.items() if values}


def listed(slots):
    def value(own):
        if isinstance(own, dict):
            return listed(own)
        return str(own) if isinstance(own, int) and own >= 2**31 else own

    return {
        name: [*map(value, own if isinstance(own, list) else [own])] for name, own in slots.items()
    }


@pytest.mark.parametrize("name", CASES)
def test_c_reports_what_the_pc_does(name, objects, tmp_path):
    rom, sound, settings, events = on_pc(name)
    strictness = tuning.arena_bytes("verify", 0, settings.get("strictness", "strict"))[1]
    arguments = [
        tuning.arena_bytes(settings.get("mode", rom.mode), 0, "strict")[0],
        settings.get("sensitivity", 0),
        np.uint8(strictness).view(np.int8),
        rom.sets.index(settings.get("set", rom.sets[0])),
    ]
    run = program(rom, tmp_path, HERE / "report.c", objects)
    found = json_lines(output([run, *arguments * bool(settings)], sound))
    names = (*rom.words, *rom.passwords)
    for own, event in zip(found, events, strict=True):
        assert own["sample"] / RATE == event.time and own["text"] == event.best
        assert own["score"] / 255 == event.confidence
        assert own["confidence"] == round(100 * event.confidence)
        assert own["word"] == (own["best"] if event.word else abi.NO_WORD)
        assert (own["kind"] == abi.EVENT_WORD) == (event.word is not None)
        assert (rom.sets[own["set"]] if own["kind"] == abi.EVENT_TIMEOUT else None) == event.set
        if event.word:
            assert names[own["word"]] in (rom.grammars if event.slots is not None else [event.word])
        # As JSON, so that 1 differs from true and from 1.0.
        both = as_python(own["slots"]), listed(event.slots or {})
        assert len({json.dumps(slots, sort_keys=True) for slots in both}) == 1, both
        sure = {
            slot: min(one[1] for one in all_) / 100 for slot, all_ in own["slots"].items() if all_
        }
        assert sure == (event.confidences or {})


@pytest.mark.parametrize("name", CASES)
def test_javascript_reports_what_the_pc_does(name, tmp_path):
    rom, sound, settings, events = on_pc(name)
    export_web(rom, tmp_path)
    found = json_lines(node("report.mjs", tmp_path, json.dumps(settings), given=sound))
    for own, event in zip(found, events, strict=True):
        answer = ("set",) if event.set else ("best", "confidence")
        slots = ("slots", "confidences") * (event.slots is not None)
        assert own == {
            key: getattr(event, key) for key in ("time", "kind", "word", *answer, *slots)
        }


def test_the_cases_cover_every_name_kind_of_event_and_shape_of_slot():
    events = [event for name in CASES for event in on_pc(name)[3]]
    assert {event.word for event in events} >= {*AWKWARD_NAMES, "ann", "abc"}
    assert {event.kind for event in events} == {"word", "nomatch", "timeout"}
    slots = {name for event in events for name in event.slots or ()}
    assert slots >= {"state", "moves", "why", "all", "n", "int", "big", "d", "seat", "__proto__"}
    assert slots >= {"größe", "when", "size", "point", "outer", "sum"}
    assert len({own for event in events for own in (event.confidences or {}).values()}) > 1
