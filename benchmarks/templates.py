"""Measures examples/flights on questions from the test part of ATIS, in synthetic voices."""

import json
import os
import re
from pathlib import Path

import numpy as np

from benchmarks import grammars, peers
from benchmarks.orders import heard
from benchmarks.sounds import sounds
from benchmarks.tables import rows
from recipes.voices import UNHEARD_VOICES, say
from stapes.errors import StapesError
from stapes.grammar import read_grammar
from stapes.report.metrics import Share
from stapes.rom.model import PICO
from stapes.sound.files import RATE

FLIGHTS = Path(__file__).parent.parent / "examples" / "flights" / "flights.jsgf"

# The slots of 200 questions by their IDs, or null for one that no template answers.
_LABELS = Path(__file__).with_name("atis_slots.json")
_QUESTION = re.compile(r"^# sent_id = (\S+)\n(?:#.*\n)*?# text = (.+)$", re.M)
# ATIS is written in lower case and in tokens, which a synthesiser would misread.
_AS_SAID = {" '": "'", r"\bst\.": "saint", r"\bdc\b": "D C", r"\btwa\b": "T W A."}
_AS_SAID |= {r"\bus air\b": "U S air"}


def questions() -> dict[str, str]:
    if not (path := Path(os.environ.get("STAPES_ATIS", ""), "en_atis-ud-test.conllu")).is_file():
        raise StapesError("set STAPES_ATIS to a clone of UniversalDependencies/UD_English-Atis")
    found = dict(_QUESTION.findall(path.read_text("utf-8")))
    for written, said in _AS_SAID.items():
        found = {name: re.sub(written, said, text) for name, text in found.items()}
    return found


def _row(given: list[list[dict | None]], meant: list[dict | None]) -> list[Share]:
    """`given` has the slots of each sentence that was accepted for a question."""
    pairs = [*zip(given, meant, strict=True)]
    return [
        Share.of(own == [slots] * bool(slots) for own, slots in pairs),
        Share.of(any(one != slots for one in own) for own, slots in pairs),
    ]


def figures(corpus: Path) -> dict[str, object]:
    texts, labels = questions(), json.loads(_LABELS.read_bytes())
    random, meant = np.random.default_rng(0), [*labels.values()]
    clips = [
        np.pad(say(texts[name], UNHEARD_VOICES[at % len(UNHEARD_VOICES)], random), RATE // 4)
        for at, name in enumerate(labels)
    ]
    grammar, model = read_grammar(FLIGHTS), grammars.made(FLIGHTS, budget=PICO, specialise=True)
    sphinx = peers.SphinxGrammar(grammar)
    ours = heard(model, (({}, clip) for clip in clips))

    def parsed(text: str) -> list[dict | None]:
        return [slots] if text and (slots := grammar.parse(text)) else []

    table = {
        "Stapes, in `pico`": [[event.slots for event in events] for _, events in ours],
        "PocketSphinx": [parsed(sphinx.hear(clip)) for clip in clips],
        "the grammar on the written question": [parsed(texts[name]) for name in labels],
    }
    talk = heard(model, (({}, c) for c in [*sounds(corpus / "reading" / "dev").values()][::4]))
    return {
        "flights": rows({name: _row(given, meant) for name, given in table.items()}),
        "unanswerable": meant.count(None),
        "talk": Share.of(bool(events) for _, events in talk),
    }
