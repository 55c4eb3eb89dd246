"""What a set listens for: nodes, and between them arcs that are chains of states."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from stapes.toolchain.source import layout

MAX_CHAIN_STATES = 1 << layout.PLACE_BITS
MAX_ARCS = (layout.TAUGHT_STATES >> layout.PLACE_BITS) - layout.FIRST_ARC
MAX_NODES = layout.MAX_NODES - 1

# Each state's output unit, plus STATE_SKIPPABLE if a path may skip it.
Chain = tuple[int, ...]
# One way to say a word or a phrase: its parts in order, each in any of its chains.
WordPath = tuple[tuple[Chain, ...], ...]
# Each is a SUM_ kind and its operand.
Sums = tuple[tuple[int, int], ...]


@dataclass(frozen=True)
class Arc:
    chain: Chain
    to: int
    cost: int = 0  # in the units of scores
    label: int = 0  # in a grammar, the word's index in the legend
    sums: Sums = ()


@dataclass(frozen=True)
class Node:
    """A path may pause at a node. One that has a `word` may end there."""

    arcs: tuple[Arc, ...] = ()
    word: int | None = None
    next_set: int = 0
    sums: Sums = ()


Graph = tuple[Node, ...]  # paths start at the first


def word_graph(leads: Mapping[int, int], word_paths: Sequence[Sequence[WordPath]]) -> Graph:
    """For words that each lead to a set. Phrases share the parts that they start with."""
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
    """A node's arcs as a tree: each with how many of its first states are those of the one before.

    One token then follows "six", "sixteen" and "sixty" until they part.
    """
    before = None
    for arc in sorted(arcs, key=lambda arc: (arc.cost, arc.chain)):
        rival = before.chain if before and before.cost == arc.cost else ()
        same = [own == other for own, other in zip(arc.chain[:-1], rival, strict=False)]
        yield arc, [*same, False].index(False)
        before = arc


def narrowed(graph: Graph, numbers: Mapping[int, int]) -> Graph:
    """The part of a graph that ends in some words. They get new numbers, and lead to set 0."""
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
