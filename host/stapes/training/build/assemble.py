"""Combines a network and a vocabulary into a model that fits its budget of ROM and RAM."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np

from stapes.acoustic.checkpoint import Checkpoint
from stapes.acoustic.quantize import quantize_units
from stapes.acoustic.units import EMBEDDING, NEIGHBOUR_SHIFT
from stapes.errors import StapesError
from stapes.grammar import Grammar, graphs_of
from stapes.rom.graph import Graph, WordPath
from stapes.rom.link import link, ram_map, unit_type
from stapes.rom.model import (
    MAX_LINKS,
    MAX_RAM_BYTES,
    MAX_ROM_BYTES,
    MAX_WORDS,
    Budget,
    Model,
    Word,
)
from stapes.toolchain.source import abi, layout
from stapes.training.build import typed
from stapes.vocabulary.sets import Set, Vocabulary

# This much is left free, so that a ROM still fits when a later release links it with longer code.
SPARE_BYTES = 512

# With more tokens than the upper limit, the decoder no longer finishes a 40 ms step with ease.
_FEWEST_TOKENS, _MOST_TOKENS = 12, 160
_SPARE_LINKS = 3  # extra backtrace links, for the words that competing paths disagree on
_FEWEST_TAUGHT, _MOST_TAUGHT = 4, 8
_TAUGHT_BYTES = 3 * 4 * (1 + abi.TEMPLATE_FRAMES) + 32  # three takes and a name


@dataclass(frozen=True)
class Draft:
    """A model that has not yet been fitted to a budget.

    Its chains of HMM states still number their output units as the checkpoint does.
    """

    vocabulary: Vocabulary
    grammars: Mapping[str, Grammar]
    words: Sequence[Word]
    word_paths: Sequence[Sequence[WordPath]]
    pause_steps: int
    base: Checkpoint
    stray_costs: Mapping[str, int] = field(default_factory=dict)  # for the fine-tuned words


def require_limits(vocabulary: Vocabulary, budget: Budget) -> None:
    """Refuse a budget or a vocabulary that is larger than the ROM format allows."""
    if budget.rom_bytes > MAX_ROM_BYTES or budget.ram_bytes > MAX_RAM_BYTES:
        raise StapesError(f"--rom can be at most {MAX_ROM_BYTES}, and --ram {MAX_RAM_BYTES}")
    if (count := len(vocabulary.words)) > MAX_WORDS:
        raise StapesError(
            f"there are {count:,} words, and no ROM holds more than {MAX_WORDS}: "
            "choose some with --words"
        )


def assemble(draft: Draft, budget: Budget) -> Model:
    """Make the best model that fits the budget.

    Spare ROM goes first to a few taught words, then to context-dependent output units, and then to
    more taught words.
    """
    needs = []
    for make in candidates(draft, budget):
        needs.append(rom_needed(model := make(0)))
        unit_bytes = unit_type(model.unit_weights.shape[1]).itemsize
        for contexts in range((budget.rom_bytes - needs[-1]) // unit_bytes, -1, -1):
            if (spare := budget.rom_bytes - rom_needed(model := make(contexts))) < 0:
                continue
            if not model.teaching:
                return model
            words = min(_FEWEST_TAUGHT + spare // _TAUGHT_BYTES, _MOST_TAUGHT)
            teaching = replace(model.teaching, words=words, table_bytes=words * _TAUGHT_BYTES)
            return replace(model, teaching=teaching)
    raise too_large(draft, budget, min(needs))


def too_large(draft: Draft, budget: Budget, needed: int) -> StapesError:
    """Make the error that says how much ROM the vocabulary needs, and what to do about it."""
    what = "the grammar needs" if draft.grammars else f"the {len(draft.words)} words need"
    fewer = "make it smaller" if draft.grammars else "use fewer (with --words)"
    return StapesError(
        f"{what} {needed:,} bytes of ROM with the network, and the {budget.name} budget has "
        f"{budget.rom_bytes:,}: {fewer}, or pass --rom {needed}"
    )


def rom_needed(model: Model) -> int:
    """Count the bytes of the linked image, the table of taught words and the spare space."""
    return len(link(model).image) + model.table_bytes + SPARE_BYTES


def candidates(draft: Draft, budget: Budget) -> Iterator[Callable[[int], Model]]:
    """Yield the kinds of model that fit the RAM, whatever ROM they need.

    One that can be taught words comes before one that cannot. Each is a function that makes the
    model, given how many HMM states may have a context-dependent output unit.
    """
    kept = sum(block.context_frames for block in draft.base.model.blocks)
    room = budget.ram_bytes - sum(ram_map(kept, 0, 0, False).values())
    longest = max((grammar.fitting() for grammar in draft.grammars.values()), default=0)
    links = (
        min(longest + _SPARE_LINKS + max(room - layout.UTTERANCE_BYTES, 0) // 8, MAX_LINKS)
        if longest
        else 0
    )
    links += links % 2
    tokens = min((room - 2 * links) // 4, _MOST_TOKENS)
    if tokens < _FEWEST_TOKENS:
        ram = sum(ram_map(kept, _FEWEST_TOKENS, links, False).values())
        raise StapesError(
            f"the words need {ram} bytes of RAM and the {budget.name} budget has "
            f"{budget.ram_bytes}: pass --ram {ram} or more"
        )
    if room >= layout.UTTERANCE_BYTES and not draft.grammars:
        yield partial(_model, draft, budget, tokens, links, True)
    if empty := [group.name for group in draft.vocabulary.sets if not group.leads]:
        if room < layout.UTTERANCE_BYTES or draft.grammars:
            raise StapesError(
                f'the set "{empty[0]}" waits for taught words, and a ROM with a grammar, or with '
                "less than 384 bytes of RAM, holds none: give the set a word"
            )
        return
    yield partial(_model, draft, budget, tokens, links, False)


def _model(
    draft: Draft, budget: Budget, tokens: int, links: int, teaches: bool, contexts: int
) -> Model:
    """Make a model in which the `contexts` states that gain most have context-dependent units."""
    vocabulary, base = draft.vocabulary, draft.base
    graphs, symbols = graphs_of(
        vocabulary, draft.grammars, typed.quick_chain, base.thresholds.word_cost
    )
    sets = vocabulary.numbered(draft.word_paths, draft.pause_steps, graphs)
    arcs = [arc for word_set in sets for node in word_set.graph for arc in node.arcs]
    states = sorted({state & ~layout.STATE_SKIPPABLE for arc in arcs for state in arc.chain})
    in_context = sorted((s for s in states if s >> NEIGHBOUR_SHIFT), key=base.worth, reverse=True)
    scored = {s: s for s in states} | {s: s & layout.STATE_UNIT for s in in_context[contexts:]}
    units = [
        0,
        *(range(EMBEDDING.start, EMBEDDING.stop) if teaches else ()),
        *sorted({*scored.values()}),
    ]
    places = {unit: number for number, unit in enumerate(units)}
    numbers = {state: places[unit] for state, unit in scored.items()}

    teaching = base.model.teaching if teaches else None
    teaching = teaching and replace(teaching, worst_part=base.thresholds.word_part)
    return Model(
        base.model.blocks,
        *quantize_units(*base.units(units)),
        words=tuple(draft.words),
        sets=tuple(
            replace(
                own,
                graph=_renumbered(own.graph, numbers),
                stray_cost=_stray_cost(draft, group),
            )
            for own, group in zip(sets, vocabulary.sets, strict=True)
        ),
        mode=vocabulary.mode,
        confidence=base.thresholds.confidences(np.mean([word.threshold for word in draft.words])),
        budget=budget,
        tokens=tokens,
        links=links,
        symbols=symbols if links else "",
        teaching=teaching and replace(teaching, table_bytes=_FEWEST_TAUGHT * _TAUGHT_BYTES),
    )


def _stray_cost(draft: Draft, group: Set) -> int:
    """Choose the cost of a step of speech that a path leaves out, which a set's words share."""
    if group.grammar:
        return draft.base.thresholds.sentence_stray_cost
    usual = draft.base.thresholds.stray_cost
    costs = [draft.stray_costs.get(word, usual) for word in group.leads]
    return round(float(np.mean(costs or [usual])))


def _renumbered(graph: Graph, numbers: Mapping[int, int]) -> Graph:
    def state(old: int) -> int:
        return numbers[old & ~layout.STATE_SKIPPABLE] | old & layout.STATE_SKIPPABLE

    return tuple(
        replace(node, arcs=tuple(replace(a, chain=tuple(map(state, a.chain))) for a in node.arcs))
        for node in graph
    )
