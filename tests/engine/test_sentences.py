"""Grammars at the level of the arena."""

from dataclasses import replace

import numpy as np
from test_templates import Both

from stapes.rom.graph import Arc, Node
from stapes.toolchain.source import abi, layout
from tones import chain, play, tone_rom

TUNES = ["ab", "db", "ad", "dab"]
ADD, TIMES, BANK, GIVE = layout.SUM_ADD, layout.SUM_TIMES, layout.SUM_BANK, layout.SUM_GIVE


def looping(sums, ending=(), links=18):
    """Any of TUNES, once or more."""
    arcs = tuple(Arc(chain(tune), 1, 2, n, sums(n)) for n, tune in enumerate(TUNES))
    model = tone_rom(["a"]).model
    graph = Node(arcs), Node(arcs, 0, sums=ending)
    return Both(
        replace(
            model,
            words=(replace(model.words[0], longest_steps=255),),
            sets=(
                replace(model.sets[0], graph=graph, pause_steps=12, sentences=True, stray_cost=8),
            ),
            links=links,
        )
    )


def sentence(chip, tune):
    """The words and the slots, or None for no match. The sound stops at the event."""
    samples = play(tune + "." * 5)
    for end in range(len(samples) - 3 * 1920, len(samples), 640):
        if events := chip.hear(samples[:end], abi.MODE_WORD):
            break
    payload = chip.arena[abi.A_PAYLOAD :]
    slots = payload[abi.P_SLOTS :][: 4 * payload[abi.P_SLOT_COUNT]].view(np.uint32).tolist()
    words = payload[abi.P_WORDS + 1 :][: payload[abi.P_WORDS]].tolist()
    given = [divmod(slot, 1 << abi.VALUE_BITS) for slot in slots]
    return (words, given) if events[0][0] == abi.EVENT_WORD else None


def test_a_sentence_gives_its_words_in_order_with_or_without_pauses():
    chip = looping(lambda n: ((ADD, n + 5), (GIVE, 2)))
    assert sentence(chip, "dbab..abdbad") == ([1, 0, 0, 1, 2], [(2, n) for n in (6, 5, 5, 6, 7)])


def test_sums_run_on_from_word_to_word_and_at_the_end():
    steps = [((ADD, 3),), ((TIMES, 100),), ((TIMES, 1000), (BANK, 0)), ()]
    chip = looping(steps.__getitem__, ((GIVE, 1),))
    assert sentence(chip, "abdbad.abdbab")[1] == [(1, 300_303)]


def test_a_sentence_past_the_slots_or_the_links_is_no_match_and_not_a_shorter_one():
    assert sentence(looping(lambda n: ((GIVE, 0),) * 4), "abdbabdb") is None
    assert sentence(looping(lambda n: (), links=5), "abdb" * 6) is None


def test_speech_before_or_after_the_sentence_makes_it_no_match():
    chip = looping(lambda n: ())
    assert sentence(chip, "ccccabdb") is None
    assert sentence(chip, "abdbcccc") is None
