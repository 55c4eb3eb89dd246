"""Finds the slots that can get several values. Such a slot holds a list in every sentence."""

from collections.abc import Callable, Hashable
from functools import partial
from typing import Any

from stapes.grammar.automaton import Automaton
from stapes.grammar.steps import SLOT, VALUE, Step
from stapes.toolchain.source import abi


def list_slots(places: Automaton, slots: list[str]) -> frozenset[str]:
    """Return the slots that some sentence fills twice, or fills with several values at once."""
    found: set[str] = set()

    def count_values(made: tuple[int | None, bool], step: Step) -> tuple[int | None, bool]:
        last, several = made
        if step.does == SLOT:
            found.update([str(step.what)] * several)
            return None, False
        if step.does == VALUE:
            kind = min(step.kind, abi.KIND_WORD)
            joins = kind == last and kind >= abi.KIND_CHARACTER
            return kind, several or not (last is None or joins)
        return made

    def count_fills(slot: str, filled: bool, step: Step) -> bool:
        if step.does != SLOT:
            return filled
        found.update([slot] * (filled and step.what == slot))
        return step.what == slot or (filled and str(step.what).count(".") >= slot.count("."))

    _follow(places, count_values, (None, False))
    for slot in slots:
        _follow(places, partial(count_fills, slot), False)
    return frozenset(found)


def _follow(places: Automaton, after: Callable[[Any, Step], Hashable], first: Hashable) -> None:
    """Visit every step of the automaton, in every condition that can hold before it.

    The condition starts as `first`, and `after` gives the condition that follows a step.
    """
    seen, waiting = set(), [(0, first)]
    while waiting:
        at, start = waiting.pop()
        moves, ending = places[at]
        for to, _, steps in {*moves.values(), (None, 0, ending or ())}:
            condition = start
            for step in steps:
                condition = after(condition, step)
            if to is not None and (to, condition) not in seen:
                seen.add((to, condition))
                waiting.append((to, condition))
