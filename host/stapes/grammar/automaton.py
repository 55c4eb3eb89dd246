"""Determinizes and minimizes an expanded grammar, so that each sentence has exactly one path.

Token passing on the chip keeps few tokens, so two paths that have heard the same words must be one.
As in a weighted transducer, costs and slot-filling steps that the words so far leave undecided are
delayed until a later word decides them. A state of the result is a `Place`, and an arc is a `Move`.
"""

from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

from stapes.grammar.expand import END, State
from stapes.grammar.steps import Steps
from stapes.grammar.syntax import GrammarError
from stapes.rom.graph import equivalent
from stapes.toolchain.source import layout

MAX_PLACES = 5000
MAX_DEPTH = 64  # words
MAX_WORK = 1_500_000
# Costs are capped here, because a path that has paid this much has effectively lost.
MAX_COST = 12 * layout.SCORES_PER_NAT


class Move(NamedTuple):
    """An arc: the index of the state that it leads to, its cost, and the steps that it takes."""

    to: int
    cost: int
    steps: Steps


class Place(NamedTuple):
    """A state of the automaton: its arcs, and the steps to take if a sentence ends here."""

    moves: dict[str, Move]  # by word
    ending: Steps | None  # None if no sentence ends here


Automaton = list[Place]  # Sentences start at the first place, to which no move leads.


def automaton(states: list[State], start: int) -> Automaton:
    """Return the minimal deterministic automaton for the states of an `Expansion`."""
    places = _determinized(states, start)
    if not places[0].moves:
        raise GrammarError(None, "it has no sentence with a word in it")
    return minimized(_pushed(places))


def sources(onward: Sequence[Iterator[int]]) -> list[set[int]]:
    """Return each state's predecessors, given each state's successors."""
    found: list[set[int]] = [set() for _ in onward]
    for at, targets in enumerate(onward):
        for to in targets:
            found[to].add(at)
    return found


def components(places: Automaton) -> list[int]:
    """Number the strongly connected components. An arc within one of them is on a loop."""
    order, seen = [], {0}
    path = [(0, iter(places[0].moves.values()))]
    while path:
        to = next((move.to for move in path[-1][1] if move.to not in seen), None)
        if to is None:
            order.append(path.pop()[0])
        else:
            seen.add(to)
            path.append((to, iter(places[to].moves.values())))
    before = sources([(move.to for move in place.moves.values()) for place in places])
    found: dict[int, int] = {}
    for root in reversed(order):
        fresh = {root} - found.keys()
        while fresh:
            found |= dict.fromkeys(fresh, root)
            fresh = {source for at in fresh for source in before[at]} - found.keys()
    return [found[at] for at in range(len(places))]


def _common_prefix(all_steps: list[Steps]) -> Steps:
    """Return the longest prefix that all the sequences of steps share."""
    first = min(all_steps, key=len)
    parted = (at for at, step in enumerate(first) if any(own[at] != step for own in all_steps))
    return first[: next(parted, len(first))]


def _determinized(states: list[State], start: int) -> Automaton:
    """Determinize by subset construction.

    Each place stands for the states that its words can reach, each with the residual cost and steps
    that are still owed. The states are in order of preference, and where two parses meet in a
    state, the first is kept.
    """
    before = sources([(to for to, _ in state.ways) for state in states])
    live, fresh = {END}, {END}
    while fresh := {source for at in fresh for source in before[at]} - live:
        live |= fresh
    work, depths = 0, [0]

    def spend(amount: int) -> None:
        nonlocal work
        work += amount
        if work > MAX_WORK or len(owing) > MAX_PLACES or depths[-1] > MAX_DEPTH:
            raise GrammarError(
                None,
                "it grows too large to compile. Use fewer and shorter rules, and let no long "
                "run of words have two meanings until a later word decides",
            )

    @cache
    def ahead(first: int) -> list[Move]:
        """Return the epsilon closure of `first`: the next states that have a word, or the end."""
        found, seen, stack = [], set(), [Move(first, 0, ())]
        while stack:
            at, cost, steps = move = stack.pop()
            spend(1 + len(steps))
            if at in live and at not in seen:
                seen.add(at)
                if at == END or states[at].word:
                    found.append(move)
                else:
                    steps += states[at].steps
                    stack += [Move(to, cost + more, steps) for to, more in states[at].ways[::-1]]
        return found

    owing: list[tuple[Move, ...]] = []
    owing.append(tuple(move for move in ahead(start) if move.to != END))
    numbers: dict[tuple[Move, ...], int] = {}
    places = []
    for owed, depth in zip(owing, depths, strict=True):
        reached: dict[str, dict[int, Move]] = {}
        for at, cost, steps in owed:
            if word := states[at].word:
                own = reached.setdefault(word, {})
                following = ahead(states[at].ways[0][0])
                spend(len(following) * (1 + len(steps) // 4))
                for to, more, further in following:
                    own.setdefault(to, Move(to, cost + more, steps + further))
        moves = {}
        for word, own in reached.items():
            paid = min(move.cost for move in own.values())
            done = _common_prefix([move.steps for move in own.values()])
            rest = tuple(
                Move(to, min(cost - paid, MAX_COST), steps[len(done) :])
                for to, cost, steps in own.values()
            )
            if numbers.setdefault(rest, len(owing)) == len(owing):
                owing.append(rest)
                depths.append(depth + 1)
            moves[word] = Move(numbers[rest], paid, done)
        places.append(Place(moves, next((move.steps for move in owed if move.to == END), None)))
    return places


def _pushed(places: Automaton) -> Automaton:
    """Push each cost and step as early as it is certain, so that equivalent places are equal.

    Ending a sentence is treated as free, because the engine has no final costs.
    """
    before = sources([(move.to for move in place.moves.values()) for place in places])
    certain: dict[int, tuple[int, Steps]] = {}
    waiting = {at for at, place in enumerate(places) if place.ending is not None}
    while waiting:
        moves, ending = places[at := waiting.pop()]
        ways = [(0, ending)] if ending is not None else []
        ways += [
            (cost + certain[to][0], steps + certain[to][1])
            for to, cost, steps in moves.values()
            if to in certain
        ]
        found = (
            min(cost for cost, _ in ways),
            _common_prefix([steps for _, steps in ways]) if at else (),
        )
        if certain.get(at) != found:
            certain[at] = found
            waiting |= before[at]

    def pushed(place: Place, paid: int, done: Steps) -> Place:
        moves = {
            word: Move(
                to,
                min(cost + certain[to][0] - paid, MAX_COST),
                (steps + certain[to][1])[len(done) :],
            )
            for word, (to, cost, steps) in place.moves.items()
        }
        return Place(moves, place.ending and place.ending[len(done) :])

    return [pushed(place, *certain[at]) for at, place in enumerate(places)]


def minimized(places: Automaton) -> Automaton:
    """Merge the places that have the same words, costs and steps from there on."""
    ordered = [sorted(place.moves.items()) for place in places]
    keys = (
        (at == 0, places[at].ending, *((word, *move[1:]) for word, move in moves))
        for at, moves in enumerate(ordered)
    )
    classes = equivalent(keys, [[move.to for _, move in moves] for moves in ordered])
    return [
        Place({word: move._replace(to=classes[move.to]) for word, move in moves.items()}, ending)
        for moves, ending in dict(zip(classes, places, strict=True)).values()
    ]
