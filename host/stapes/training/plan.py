"""Shares a budget out: RAM between history and words' states, and ROM between the blocks."""

from collections.abc import Sequence

import numpy as np

from stapes.engine import weights
from stapes.engine.link import STATE_TYPE, ram_map, unit_type
from stapes.engine.model import MAX_RAM_BYTES, MAX_ROM_BYTES, MAX_WORDS, Budget
from stapes.engine.source import layout
from stapes.errors import StapesError
from stapes.training.network import Shape
from stapes.training.pool import Indices
from stapes.vocabulary.sets import Vocabulary

# More than the code takes, so that a ROM still fits when a later release links it.
CODE_BYTES = 10 * 1024 + 512

_HISTORIES = ((2, 2, 2, 2), (2, 2, 2, 1), (2, 2, 2))  # the best first
_MIN_STATES, _MAX_STATES = 3, 16
_FRAMES_PER_STATE = 4.2
# Past the most, a step no longer fits its 40 ms with ease.
_MIN_GROUPS, _MAX_GROUPS = 8, 64


class _Needs:
    """The bytes that a vocabulary takes, given each word's number of states."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        words = vocabulary.words
        self.members = np.array([[word in s.leads for word in words] for s in vocabulary.sets])
        names = [*words, *(group.name for group in vocabulary.sets)]
        self._fixed = CODE_BYTES + layout.TABLES_END + layout.CONFIDENCE_STEPS
        self._fixed += sum(1 + len(name.encode()) for name in names)
        self._fixed += layout.WORD_BYTES * len(words) + layout.SET_BYTES * len(vocabulary.sets)

    def ram(self, history: tuple[int, ...], states: Indices) -> int:
        return sum(ram_map(sum(history), int((self.members @ states).max())).values())

    def rom(self, shape: Shape, states: Indices) -> int:
        total = self._fixed + (states.sum() + 1) * unit_type(shape.features).itemsize
        total += (self.members @ states).sum() * STATE_TYPE.itemsize
        for block, wide in enumerate(shape.wide_units):
            inputs, outputs = shape.inputs(block), shape.outputs(block)
            total += wide // weights.GROUP * weights.group_type(inputs, outputs).itemsize
            total += layout.BLOCK_BYTES + inputs + outputs * weights.SCALES.itemsize
        return int(total)

    def fit(self, history: tuple[int, ...], groups: int, states: Indices, budget: Budget) -> bool:
        rom = self.rom(_shape(history, groups), states)
        return rom <= budget.rom_bytes and self.ram(history, states) <= budget.ram_bytes


def require_fit(vocabulary: Vocabulary, budget: Budget) -> None:
    """Say at once if the words cannot fit, and what would."""
    if budget.rom_bytes > MAX_ROM_BYTES or budget.ram_bytes > MAX_RAM_BYTES:
        raise StapesError(f"--rom can be at most {MAX_ROM_BYTES}, and --ram {MAX_RAM_BYTES}")
    count = len(vocabulary.words)
    if count > MAX_WORDS:
        raise StapesError(
            f"there are {count:,} words, and no ROM holds more than {MAX_WORDS}: "
            "choose some with --words"
        )
    needs, history, states = _Needs(vocabulary), _HISTORIES[-1], np.full(count, _MIN_STATES)
    problems = []
    if (ram := needs.ram(history, states)) > budget.ram_bytes:
        largest = max(vocabulary.sets, key=lambda group: len(group.leads))
        where = f' in the set "{largest.name}"' if len(vocabulary.sets) > 1 else ""
        most = (budget.ram_bytes // 4 * 4 - needs.ram(history, 0 * states)) // _MIN_STATES
        fewer = f"use {most} words or fewer (with --words, or in sets), or " if most > 0 else ""
        problems.append(
            f"the {len(largest.leads)} words{where} need {ram} bytes of RAM and the {budget.name} "
            f"budget has {budget.ram_bytes}: {fewer}pass --ram {ram}"
        )
    if (rom := needs.rom(_shape(history, _MIN_GROUPS), states)) > budget.rom_bytes:
        problems.append(
            f"the {count} words need {rom:,} bytes of ROM and the {budget.name} budget has "
            f"{budget.rom_bytes:,}: pass --rom {rom} or more"
        )
    if problems:
        raise StapesError("; ".join(problems))


def plan(
    vocabulary: Vocabulary, typical_frames: Sequence[float], budget: Budget
) -> tuple[Shape, list[int]]:
    """The largest network that fits, and each word's number of states."""
    needs = _Needs(vocabulary)
    wanted = np.clip(np.array(typical_frames) / _FRAMES_PER_STATE, _MIN_STATES, _MAX_STATES)
    states = np.round(wanted).astype(np.int64)
    fewest = np.full_like(states, _MIN_STATES)
    history = next(h for h in _HISTORIES if needs.fit(h, _MIN_GROUPS, fewest, budget))
    while not needs.fit(history, _MIN_GROUPS, states, budget):
        spare = states > _MIN_STATES
        if needs.ram(history, states) > budget.ram_bytes:
            spare &= needs.members[np.argmax(needs.members @ states)]
        states[np.argmax(spare * states / wanted)] -= 1
    sizes = range(_MIN_GROUPS, _MAX_GROUPS + 1)
    groups = max(size for size in sizes if needs.fit(history, size, states, budget))
    return _shape(history, groups), states.tolist()


def _shape(history: tuple[int, ...], groups: int) -> Shape:
    return Shape(history, (weights.GROUP * groups,) * len(history))
