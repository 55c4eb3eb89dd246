"""The decoding graph of a set, which has nodes joined by arcs that are chains of HMM states."""

from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate

from stapes.toolchain.source import layout

MAX_CHAIN_STATES = 1 << layout.PLACE_BITS
MAX_ARCS = (layout.TAUGHT_STATES >> layout.PLACE_BITS) - layout.FIRST_ARC
MAX_NODES = layout.MAX_NODES - 1

# A chain lists the output unit of each HMM state, plus STATE_SKIPPABLE if a path may skip it.
Chain = tuple[int, ...]
# A word path is one way to say a word or a phrase. It lists the parts in order, and each part has a
# chain for each of its pronunciations.
WordPath = tuple[tuple[Chain, ...], ...]
# Sums are the instructions that compute slots' values. Each is a SUM_ operation and its operand.
Sums = tuple[tuple[int, int], ...]


@dataclass(frozen=True)
class Arc:
    """A chain of HMM states that leads to the node whose index is `to`."""

    chain: Chain
    to: int
    cost: int = 0  # in the units of scores
    label: int = 0  # in a grammar, the word's index in the symbol table
    sums: Sums = ()
    linked: bool = True  # False if a path need not record it; it then has no sums


@dataclass(frozen=True)
class Node:
    """A point at which a path may pause. If the node has a `word`, a path may also end there."""

    arcs: tuple[Arc, ...] = ()
    word: int | None = None
    next_set: int = 0
    sums: Sums = ()


Graph = tuple[Node, ...]  # every path starts at the first node


def word_graph(leads: Mapping[int, int], word_paths: Sequence[Sequence[WordPath]]) -> Graph:
    """Build the graph for a set of words. `leads` gives the set that each word leads to.

    Phrases that start with the same parts share those parts' arcs.
    """
    arcs: list[list[Arc]] = [[] for _ in range(1 + len(leads))]
    shared: dict[tuple[int, tuple[Chain, ...]], int] = {}
    for end, word in enumerate(leads, 1):
        for *parts, last in word_paths[word]:
            at = 0
            for part in parts:
                if (at, part) not in shared:
                    shared[at, part] = len(arcs)
                    arcs[at] += [Arc(chain, len(arcs)) for chain in part]
                    arcs.append([])
                at = shared[at, part]
            arcs[at] += [Arc(chain, end) for chain in last]
    endings = dict(enumerate(leads.items(), 1))
    return tuple(Node(tuple(own), *endings.get(at, (None, 0))) for at, own in enumerate(arcs))


def branching(arcs: Sequence[Arc]) -> Iterator[tuple[Arc, int]]:
    """Order a node's arcs as a prefix tree, each with the states it shares with the one before.

    What is yielded with an arc is the number of those leading states. One token can then follow
    "six", "sixteen" and "sixty" until they differ.
    """
    before = None
    for arc in sorted(arcs, key=lambda arc: (arc.cost, arc.chain)):
        previous = before.chain if before and before.cost == arc.cost else ()
        same = [own == other for own, other in zip(arc.chain[:-1], previous, strict=False)]
        yield arc, [*same, False].index(False)
        before = arc


def equivalent(keys: Iterable[Hashable], onward: Sequence[Sequence[int]]) -> list[int]:
    """Number the classes of equivalent nodes, by partition refinement.

    Nodes start in classes by their `keys`, and a class is split until the nodes that its members
    lead to, which `onward` lists, are in the same classes. Classes are numbered in order.
    """

    def numbered(own: Iterable[Hashable]) -> list[int]:
        numbers: dict[Hashable, int] = {}
        return [numbers.setdefault(key, len(numbers)) for key in own]

    classes, finer = [], numbered(keys)
    while finer != classes:
        classes = finer
        pairs = zip(classes, onward, strict=True)
        finer = numbered((own, *(classes[to] for to in targets)) for own, targets in pairs)
    return classes


def joined(graphs: Sequence[Graph], shares: bool) -> tuple[Graph, list[int]]:
    """Return the nodes of all the graphs as one list, and the index at which each graph starts.

    With `shares`, nodes from which the same paths lead on become one node.
    """
    starts = [0, *accumulate(map(len, graphs))][:-1]
    placed = [(node, at) for graph, at in zip(graphs, starts, strict=True) for node in graph]
    classes = [*range(len(placed))]
    if shares:
        arcs = [
            sorted((a.chain, a.cost, a.label, a.sums, a.linked, at + a.to) for a in node.arcs)
            for node, at in placed
        ]
        keys = (
            (number == at, node.word, node.next_set, node.sums, *(own[:-1] for own in arcs[number]))
            for number, (node, at) in enumerate(placed)
        )
        classes = equivalent(keys, [[arc[-1] for arc in own] for own in arcs])
    kept: dict[int, Node] = {}
    for own, (node, at) in zip(classes, placed, strict=True):
        if own not in kept:
            moved = tuple(replace(arc, to=classes[at + arc.to]) for arc in node.arcs)
            kept[own] = replace(node, arcs=moved)
    return tuple(kept.values()), [classes[at] for at in starts]


def narrowed(graph: Graph, numbers: Mapping[int, int]) -> Graph:
    """Return the part of a graph that leads to the words in `numbers`.

    The words are renumbered by that mapping, and all of them lead to set 0.
    """
    live = {0} | {at for at, node in enumerate(graph) if node.word in numbers}
    while more := {
        at
        for at, node in enumerate(graph)
        if at not in live and any(arc.to and arc.to in live for arc in node.arcs)
    }:
        live |= more
    places = {old: new for new, old in enumerate(sorted(live))}
    return tuple(
        Node(
            tuple(replace(arc, to=places[arc.to]) for arc in node.arcs if arc.to in live),
            None if node.word is None else numbers.get(node.word),
            sums=node.sums,
        )
        for node in (graph[old] for old in places)
    )
