"""Combines a network and the text of a story into a model that fits its budget."""

from collections import Counter
from dataclasses import replace

import numpy as np

from stapes.acoustic.checkpoint import Checkpoint, load_checkpoint
from stapes.acoustic.quantize import quantize_units
from stapes.acoustic.units import NEIGHBOUR_SHIFT, SILENCE, STATE_UNITS, in_context
from stapes.errors import StapesError
from stapes.rom.graph import Node
from stapes.rom.link import ram_map, unit_type
from stapes.rom.model import (
    MAX_RAM_BYTES,
    MAX_ROM_BYTES,
    MAX_TABLE_BYTES,
    PICO,
    RSC164,
    Budget,
    Model,
    WordSet,
)
from stapes.rom.shrink import shrunk
from stapes.rom.story import Costs, Story, StoryWord
from stapes.toolchain.source import layout
from stapes.training.build.assemble import rom_needed
from stapes.vocabulary.story import STORIES, Text

READING_NETWORK = STORIES / "reading.npz"

# These were chosen on the speakers who are held out of learners/train and reading/train.
COSTS = Costs(
    other_speech=11,
    worst_step=48,
    quick_state=2,
    skip=14,
    replace=12,
    jump=16,
    back=26,
    ahead=52,
    first_fit=128,
    best_fit=155,
    allowance=5,
    least_fit=113,
    suspicion=10,
    second_try=16,
    lost=20,
)

# A word fits less well without context-dependent units. The bar is this much lower with none.
_PLAIN_LENIENCE = 6
_SILENCE_NATS = 1  # is added to the score of silence, so that a breath does not begin a word

_PLAIN = (0, *range(STATE_UNITS.start, STATE_UNITS.stop))
_MOST_UNITS = 256  # a chain has a byte for each state
_FEWEST_TOKENS, _MOST_TOKENS = 16, 32
_MOST_PRUNED_BYTES = 3000
# A story has no use for a set, but every ROM has one. Its pause says how much silence is sure to
# bring the last verdicts of a recording.
_SET = WordSet("story", (Node(),), wait_steps=0, pause_steps=25)


def story_model(text: Text, budget: Budget = RSC164, base: Checkpoint | None = None) -> Model:
    """Make the best model of a story that fits the budget, by default with the general network.

    Spare ROM goes to context-dependent output units. A story that is a little too long gets room
    from the network.
    """
    if budget.rom_bytes > MAX_ROM_BYTES or budget.ram_bytes > MAX_RAM_BYTES:
        raise StapesError(f"--rom can be at most {MAX_ROM_BYTES}, and --ram {MAX_RAM_BYTES}")
    base = base or load_checkpoint(READING_NETWORK)
    ways = Counter(way for word in text.words for way in word.ways)
    states = {way: in_context(way) for way in ways}
    uses = Counter[int]()
    for way, count in ways.items():
        uses.update({state: count for state in states[way] if state >> NEIGHBOUR_SHIFT})
    ranked = sorted(uses, key=lambda state: -uses[state] * base.worth(state))

    def model(contexts: int) -> Model:
        units = [*_PLAIN, *ranked[:contexts]]
        numbers = {state: number for number, state in enumerate(units)}
        chains = {
            way: tuple(numbers.get(state) or numbers[state & layout.STATE_UNIT] for state in own)
            for way, own in states.items()
        }
        words = (
            StoryWord(
                own.written, tuple(map(chains.__getitem__, own.ways)), own.ends_sentence, own.small
            )
            for own in text.words
        )
        lacking = sum(uses[state] for state in ranked[contexts:]) / max(uses.total(), 1)
        least_fit = COSTS.least_fit - round(_PLAIN_LENIENCE * lacking)
        weights, bias = base.units(units)
        bias[numbers[STATE_UNITS.start + SILENCE]] += _SILENCE_NATS
        return Model(
            base.model.blocks,
            *quantize_units(weights, bias),
            words=(),
            sets=(_SET,),
            mode="word",
            confidence=np.zeros(layout.CONFIDENCE_STEPS, np.int64),
            budget=budget,
            tokens=_tokens(base, budget),
            story=Story(tuple(words), replace(COSTS, least_fit=least_fit)),
        )

    plain = model(0)
    assert plain.story
    needed = rom_needed(plain)
    if plain.story.largest_table_bytes > MAX_TABLE_BYTES:
        raise _too_long(text, budget, max(needed, MAX_ROM_BYTES + 1))
    if (spare := budget.rom_bytes - needed) >= 0:
        room = spare // unit_type(plain.unit_weights.shape[1]).itemsize
        return model(min(room, _MOST_UNITS - len(_PLAIN)))
    if -spare > _MOST_PRUNED_BYTES:
        raise _too_long(text, budget, needed)
    return shrunk(plain, -spare)


def _tokens(base: Checkpoint, budget: Budget) -> int:
    """Return the width of the beam, which does not depend on the text."""
    kept = sum(block.context_frames for block in base.model.blocks)
    needs = {
        tokens: sum(ram_map(kept, tokens, 0, False, True).values())
        for tokens in range(_FEWEST_TOKENS, _MOST_TOKENS + 1)
    }
    if (least := needs[_FEWEST_TOKENS]) > budget.ram_bytes:
        raise StapesError(
            f"a story needs {least} bytes of RAM and the {budget.name} budget has "
            f"{budget.ram_bytes}: pass --ram {least} or more"
        )
    return max(tokens for tokens, ram in needs.items() if ram <= budget.ram_bytes)


def _too_long(text: Text, budget: Budget, needed: int) -> StapesError:
    remedy = f"shorten it, or pass --rom {needed} or --budget {PICO.name}"
    if needed > MAX_ROM_BYTES:
        remedy = f"no budget has more than {MAX_ROM_BYTES:,}, so split it into chapters"
    return StapesError(
        f"the story's {len(text.words):,} words need {needed:,} bytes of ROM with the network, and "
        f"the {budget.name} budget has {budget.rom_bytes:,}: {remedy}"
    )
