"""Grammars at the level of the arena."""

import random
from dataclasses import replace

import numpy as np
import pytest
from test_templates import Both

from stapes.rom.graph import Arc, Node
from stapes.toolchain.source import abi, layout
from tones import chain, play, tone_rom

TUNES = ["ab", "db", "ad", "dab"]
ADD, TIMES, BANK, GIVE = layout.SUM_ADD, layout.SUM_TIMES, layout.SUM_BANK, layout.SUM_GIVE
SLOT = 1 << abi.KIND_BITS  # the first slot, in a record's top byte
NUMBER = SLOT | abi.KIND_NUMBER


def looping(sums, ending=(), links=18):
    """Any of TUNES, once or more."""
    arcs = tuple(Arc(chain(tune), 1, 2, n, sums(n)) for n, tune in enumerate(TUNES))
    model = tone_rom(["a"]).model
    graph = Node(arcs), Node(arcs, 0, sums=ending)
    return Both(
        replace(
            model,
            words=(replace(model.words[0], longest_steps=255, worst_part=48),),
            sets=(
                replace(model.sets[0], graph=graph, pause_steps=12, sentences=True, stray_cost=8),
            ),
            links=links,
            tokens=21,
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
    given = [
        divmod(slot & ~(abi.WORST_DOUBT << abi.NUMBER_BITS), 1 << abi.VALUE_BITS) for slot in slots
    ]
    return (words, given) if events[0][0] == abi.EVENT_WORD else None


def test_a_sentence_gives_its_words_in_order_with_or_without_pauses():
    chip = looping(lambda n: ((ADD, n + 5), (GIVE, NUMBER)))
    assert sentence(chip, "dbab..abdbad") == (
        [1, 0, 0, 1, 2],
        [(NUMBER, n) for n in (6, 5, 5, 6, 7)],
    )


def test_sums_run_on_from_word_to_word_and_at_the_end():
    steps = [((ADD, 3),), ((TIMES, 100),), ((TIMES, 1000), (BANK, 0)), ()]
    chip = looping(steps.__getitem__, ((GIVE, NUMBER),))
    assert sentence(chip, "abdbad.abdbab")[1] == [(NUMBER, 300_303)]


def test_a_sentence_past_the_slots_or_the_links_is_no_match_and_not_a_shorter_one():
    assert sentence(looping(lambda n: ((GIVE, 0),) * 4), "abdbabdb") is None
    assert sentence(looping(lambda n: (), links=5), "abdb" * 6) is None


def test_speech_before_or_after_the_sentence_makes_it_no_match():
    chip = looping(lambda n: ())
    assert sentence(chip, "bcccabdb") is None
    assert sentence(chip, "abdbcccc") is None


@pytest.mark.parametrize("seed", range(6))
def test_the_assembler_resolves_any_records_as_its_reference_does(seed):
    draw = random.Random(seed)

    def give():
        kind = draw.choice([*range(8), abi.KIND_TIME, abi.KIND_WORD, abi.KIND_CHARACTER])
        time = 2500 * draw.randrange(3) + 100 * draw.choice([0, 1, 2, 11, 12]) + draw.randrange(90)
        value = time if kind == abi.KIND_TIME else draw.choice([0, 1, 9999])
        return (*[(ADD, value)] * bool(value), (GIVE, draw.choice([0, 0, 1, 31]) << 3 | kind))

    for _ in range(4):
        chip = looping(lambda n: give() + give() + give(), ((GIVE, SLOT),))
        # `Both` fails if the Thumb code and the reference ever leave different arenas.
        assert sentence(chip, "abdbaddb")[1]


@pytest.mark.parametrize(
    ("spoken", "hour", "minute"),
    [(705, 7, 5), (175, 12, 45), (3730, 0, 30), (3765, 23, 55), (6270, 11, 50), (5885, 19, 35)],
)
def test_the_arena_holds_a_time_as_its_hour_and_minute(spoken, hour, minute):
    chip = looping(lambda n: (), ((ADD, spoken), (GIVE, SLOT | abi.KIND_TIME)))
    assert sentence(chip, "abdb")[1] == [(SLOT | abi.KIND_TIME, hour << 8 | minute)]


def test_each_value_in_the_arena_names_its_slot_and_a_slot_with_no_value_is_left_out():
    letter = abi.KIND_CHARACTER
    chip = looping(lambda n: ((ADD, 65 + n), (GIVE, letter)), ((GIVE, SLOT), (GIVE, 2 * SLOT)))
    joined = 1 << abi.JOINED_BIT
    assert sentence(chip, "abdb")[1] == [(SLOT | letter, 65), (SLOT | letter, joined | 66)]
