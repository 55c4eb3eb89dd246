"""Names a sentence's template as soon as its words have decided which one it fills.

Expansion names it at the sentence's end. Each template would then need a copy of its slots' arcs,
only to remember its name. Once the name is given, templates with the same slots can share them.
"""

from stapes.grammar.automaton import Automaton, Move, Place, minimized, sources
from stapes.grammar.expand import TEMPLATE
from stapes.grammar.steps import SLOT, Step, Steps

_FILL = Step(SLOT, 0, TEMPLATE)


def named_early(places: Automaton) -> Automaton:
    """Move the naming to the first arc that decides it, but never between a value and its slot."""
    ahead = _names_ahead(places)
    # A new place is an old one, with whether the template is named and whether a value is pending.
    keys, numbers, found = [(0, False, False)], {}, []
    for at, is_named, was_pending in keys:
        moves, ending = {}, places[at].ending
        for word, (to, cost, steps) in places[at].moves.items():
            steps = _parted(steps)[1] if is_named else steps
            is_pending = steps[-1].does != SLOT if steps else was_pending
            is_due = not (is_named or is_pending) and len(ahead[to]) == 1
            key = to, is_named or is_due, is_pending
            if numbers.setdefault(key, len(keys)) == len(keys):
                keys.append(key)
            moves[word] = Move(numbers[key], cost, steps + (*ahead[to], _FILL) * is_due)
        found.append(Place(moves, _parted(ending)[1] if is_named and ending else ending))
    return minimized(found)


def _parted(steps: Steps) -> tuple[Steps, Steps]:
    """Return the step that gives a template's name, if there is one, and the steps without it."""
    if _FILL not in steps:
        return (), steps
    at = steps.index(_FILL) - 1
    return steps[at : at + 1], steps[:at] + steps[at + 2 :]


def _names_ahead(places: Automaton) -> list[set[Step]]:
    """For each place, the names that a sentence can still be given from there."""
    ahead = [
        {
            name
            for steps in (ending or (), *(move.steps for move in moves.values()))
            for name in _parted(steps)[0]
        }
        for moves, ending in places
    ]
    before = sources([(move.to for move in place.moves.values()) for place in places])
    waiting = set(range(len(places)))
    while waiting:
        for source in before[at := waiting.pop()]:
            if not ahead[at] <= ahead[source]:
                ahead[source] |= ahead[at]
                waiting.add(source)
    return ahead
