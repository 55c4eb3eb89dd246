"""Graphs, limits and mistakes."""

import csv
import json
import random
import re
from pathlib import Path

import pytest

from stapes.cli.main import main
from stapes.errors import StapesError
from stapes.grammar import Grammar, SymbolTable, read_grammar

TOP = Path(__file__).parents[2]
TIMER = TOP / "examples/timer/timer.jsgf"
GOOD = """\
#JSGF V1.0 UTF-8 en;
grammar lamp; import <stapes.number>;
/* A lamp,
   and its dimmer */
public <lamp> = [please] <switch> | dim <0-10> {level};  // both
<switch> = turn (/3/ on | /1/ off) {state}
    "the lamp";
"""


@pytest.fixture
def read(tmp_path):
    def read(content):
        path = tmp_path / "lamp.jsgf"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_grammar(path)

    return read


@pytest.mark.parametrize(
    "saved",
    [
        "\ufeff" + GOOD.replace("\n", "\r\n"),
        GOOD.replace("\n", "\r").replace(" ", "\xa0"),
        GOOD.replace('"the lamp"', "\u201cthe lamp\u201d").replace("0-10", "0\u201310"),
        GOOD.split("\n", 2)[2].replace("public", "Public").replace("turn", "TURN").rstrip(),
    ],
)
def test_a_file_reads_the_same_however_it_was_saved(read, saved):
    assert read(saved).places == read(GOOD).places


@pytest.mark.parametrize(
    ("old", "new", "line", "cause"),
    [
        ("{level};", "{level}", 5, "; is missing"),
        ('lamp";', 'lamp"', 7, "; is missing"),
        ("] <switch>", "] <swich>", 5, 'Is it "switch"'),
        ("[please]", "[please", 5, "has no ]"),
        ("[please]", "please)", 5, "closes nothing"),
        ("[please]", "{polite}", 5, "words before the tag"),
        ("[please]", "| please", 5, "expected a word"),
        ("{level}", "{out.level = 1;}", 5, "no tag that Stapes knows"),
        ("{state}", "{state", 6, "no }"),
        ("<0-10>", "<10-0>", 5, "upwards"),
        ("on | /1/ off", "on, off", 6, "comma"),
        ("on | /1/ off", "on/off", 6, "Part choices with |"),
        ("/1/ off", "off /1/", 6, "start of a choice"),
        ('"the lamp"', '"the lamp', 7, "quotation mark"),
        ('"the lamp"', "лампа", 7, "not in English letters"),
        ('"the lamp"', "lamp | <switch> again", 7, "left recursion"),
        ('"the lamp"', "[<switch>] again", 7, "inside itself"),
        ('"the lamp"', "<switch>", 6, "never ends"),
        ('"the lamp"', "(<date> <digit>) {both}", 6, "shares a slot"),
        ("<switch> =", "<lamp> =", 6, "line 5 too"),
        ("stapes.number", "com.acme.*", 2, "no ready rule"),
    ],
)
def test_a_mistake_is_reported_with_its_line(read, old, new, line, cause):
    assert old in GOOD
    with pytest.raises(StapesError, match=rf"lamp\.jsgf, line {line}: .*{re.escape(cause)}"):
        read(GOOD.replace(old, new, 1))


DOUBLING = "".join(f"<r{n}> = <r{n + 1}> <r{n + 1}>;" for n in range(40))
CHAIN = "".join(f"<r{n}> = <r{n + 1}>;" for n in range(2000))
REFUSED = {
    "no rule is public": "",
    "no sentence": "public <a> = <NULL> | go <VOID>;",
    "written out in full": f"public <a> = <r0>; {DOUBLING} <r40> = go;",
    "too deeply": f"public <a> = <r0>; {CHAIN} <r2000> = go;",
    "nested": "public <a> = " + "(" * 5000,
    "grows too large": "public <a> = (up | down)* up" + " (up | down)" * 20 + ";",
    "two meanings": "public <a> = <digit>+ {a} up | <digits> {b} down;",
    "no ROM holds": "public <a> =" + " <0-999999> then" * 8 + ";",
    "sentences are too long": "public <a> =" + " (go | stop)" * 19 + ";",
    "too large for a grammar": "\n" * 5000,
    "not UTF-8": GOOD.encode("utf-16"),
}


@pytest.mark.parametrize("cause", REFUSED)
def test_what_no_chip_could_follow_is_refused(read, cause):
    with pytest.raises(StapesError, match=cause):
        read(REFUSED[cause])


def test_no_slip_of_the_keyboard_gives_anything_but_a_grammar_or_a_message(read):
    generator, outcomes = random.Random(0), set()
    for _ in range(400):
        at, typed = generator.randrange(len(GOOD)), generator.choice(["", *'\n[]()<>{}"=|*+/;0#'])
        try:
            outcomes.add(
                bool(read(GOOD[:at] + typed + GOOD[at + generator.randrange(3) :]).samples(2))
            )
        except StapesError:
            outcomes.add(StapesError)
    assert outcomes == {True, StapesError}


def test_words_that_could_fill_several_slots_are_one_path():
    units = " | ".join(f"<1-99> {{{unit}}} {unit}" for unit in ("hours", "minutes", "seconds"))
    # The start, after a ten, after a whole number, and the end.
    assert len(Grammar(f"public <a> = {units};").places) == 4


def test_sentences_share_the_words_after_those_that_decide_their_slots():
    assert len(Grammar("public <a> = on the lamp {a=1} | off the lamp {a=0};").places) == 4


def test_a_weight_costs_quarter_nats_against_the_best_of_its_choice():
    weighted = Grammar("public <a> = /20/ up | /1/ down | /0/ left | /20/ (/2/ go | /1/ stop);")
    start, _ = weighted.graph(lambda way: (len(way),), 0, 0, SymbolTable(), word_cost=5)
    assert list(weighted.words) == ["up", "down", "go", "stop"]
    assert [arc.cost for arc in start.arcs] == [1, 13, 1, 4]


def test_the_longest_sentence_that_fits_heeds_words_slots_and_links():
    assert Grammar("public <a> = go+;").fitting(32) == 18
    assert Grammar("public <a> = (go {a=1} {b=2})+;").fitting() == 7
    assert [read_grammar("digits").fitting(links) for links in (11, 32)] == [11, 14]


def test_the_timer_is_small_and_gives_just_the_slots_that_were_said():
    timer = read_grammar(TIMER)
    assert timer.parse("Set the timer to twenty five minutes.") == {"minutes": 25}
    assert timer.parse("set a timer for an hour and 5 minutes") == {"hours": 1, "minutes": 5}
    assert timer.parse("set the timer") is None
    assert timer.lengths().endswith("and fits.") and timer.rom_bytes() < 7000
    assert len(timer.samples(200)) == 200 and timer.samples(5, 1) == timer.samples(5, 1)


def test_the_benchmarks_grammar_covers_the_training_sentences(corpus):
    connected = read_grammar(TOP / "benchmarks/connected.jsgf")
    with (corpus / "connected/train/transcripts.tsv").open() as file:
        texts = [row["text"] for row in csv.DictReader(file, delimiter="\t")]
    assert texts and [text for text in texts if connected.parse(text) is None] == []
    assert connected.rom_bytes() < 7000


def test_the_command_prints_guesses_and_samples_with_their_slots(tmp_path, capsys):
    (path := tmp_path / "a.jsgf").write_text("public <a> = zigbee on {state=[on]};")
    assert main(["grammar", str(path)]) == 0
    printed = capsys.readouterr().out
    assert "zig-bee" in printed and json.dumps({"state": "[on]"}) in printed
    assert main(["grammar", str(path), "--try", "zigbee off"]) == 1
    assert "not in the grammar" in capsys.readouterr().out
