"""Combines a network and a vocabulary into a model that fits its budget of ROM and RAM."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from statistics import fmean

import numpy as np

from stapes.acoustic.checkpoint import Checkpoint
from stapes.acoustic.quantize import quantize_units
from stapes.acoustic.units import EMBEDDING, FILLER, NEIGHBOUR_SHIFT
from stapes.errors import StapesError
from stapes.grammar import Grammar, graphs_of
from stapes.rom.graph import Chain, Graph, WordPath
from stapes.rom.link import link, ram_map, unit_type
from stapes.rom.model import (
    MAX_LINKS,
    MAX_RAM_BYTES,
    MAX_ROM_BYTES,
    MAX_WORDS,
    PICO,
    Budget,
    Model,
    Word,
    WordSet,
)
from stapes.rom.shrink import shrunk
from stapes.toolchain.source import abi, layout
from stapes.training.build import typed
from stapes.vocabulary.phonemes import Pronunciation
from stapes.vocabulary.sets import Set, Vocabulary

# This much is left free, so that a ROM still fits when a later release links it with longer code.
SPARE_BYTES = 512

# With more tokens than the upper limit, the decoder no longer finishes a 40 ms step with ease.
# A wildcard lets every word start at every step, which makes each token cost more.
# The second limit of each pair is for a network too large for the default budget, which takes more
# of that time itself.
_FEWEST_TOKENS, _MOST_TOKENS, _MOST_SPOTTING_TOKENS = 12, (160, 80), (96, 64)
_SPARE_LINKS = 2  # extra backtrace links, for the words that competing paths disagree on
_MOST_PRUNED_BYTES = 6000
_AMPLE_RAM_BYTES, _AMPLE_UNITS = 640, 100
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
    more taught words. A grammar that is a little too large gets room from the network.
    """
    needs = []
    for make in candidates(draft, budget):
        if (contexts := _most_contexts(make)) is not None:
            if not (model := make(contexts)).teaching:
                return model
            spare = budget.rom_bytes - rom_needed(model)
            words = min(_FEWEST_TAUGHT + spare // _TAUGHT_BYTES, _MOST_TAUGHT)
            teaching = replace(model.teaching, words=words, table_bytes=words * _TAUGHT_BYTES)
            return replace(model, teaching=teaching)
        needs.append(rom_needed(plain := make(0)))
        if draft.grammars and (excess := needs[-1] - budget.rom_bytes) <= _MOST_PRUNED_BYTES:
            return shrunk(plain, excess)
    raise too_large(draft, budget, min(needs))


def has_room(draft: Draft, budget: Budget) -> bool:
    """Whether a grammar fits the budget beside the whole of the network."""
    return rom_needed(next(candidates(draft, budget))(0)) <= budget.rom_bytes


def grammar_chains(draft: Draft, budget: Budget) -> Callable[[Pronunciation], Chain]:
    """Return the chains of a grammar's words, with only the contexts that there is room for."""
    contexts = _most_contexts(next(candidates(draft, budget))) or 0
    scored = _scored(draft.base, _sets(draft)[0], contexts)
    return lambda way: _mapped(typed.grammar_chain(way), scored)


def _most_contexts(make: Callable[[int], Model]) -> int | None:
    """How many states can have a context-dependent unit, or None if the model is too large."""
    counts = range(_spare_units(plain := make(0)), -1, -1)
    return next((n for n in counts if rom_needed(make(n)) <= plain.budget.rom_bytes), None)


def fits_with_ease(draft: Draft, budget: Budget) -> bool:
    """Whether the budget leaves a wide beam, and room for the units that words may need."""
    if budget.ram_bytes < _AMPLE_RAM_BYTES:
        return False
    return _spare_units(next(candidates(draft, budget))(0)) >= _AMPLE_UNITS


def too_large(draft: Draft, budget: Budget, needed: int) -> StapesError:
    """Make the error that says how much ROM the vocabulary needs, and what to do about it."""
    what = "the grammar needs" if draft.grammars else f"the {len(draft.words)} words need"
    fewer = "make it smaller" if draft.grammars else "use fewer (with --words)"
    larger = f"--budget {PICO.name}" if needed <= PICO.rom_bytes and draft.grammars else ""
    return StapesError(
        f"{what} {needed:,} bytes of ROM with the network, and the {budget.name} budget has "
        f"{budget.rom_bytes:,}: {fewer}, or pass {larger or f'--rom {needed}'}"
    )


def rom_needed(model: Model) -> int:
    """Count the bytes of the linked image, the table of taught words and the spare space."""
    return len(link(model).image) + model.table_bytes + SPARE_BYTES


def _spare_units(model: Model) -> int:
    """Count the further output units that the model's budget has room for."""
    spare = model.budget.rom_bytes - rom_needed(model)
    return spare // unit_type(model.unit_weights.shape[1]).itemsize


def candidates(draft: Draft, budget: Budget) -> Iterator[Callable[[int], Model]]:
    """Yield the kinds of model that fit the RAM, whatever ROM they need.

    One that can be taught words comes before one that cannot. Each is a function that makes the
    model, given how many HMM states may have a context-dependent output unit.
    """
    kept = sum(block.context_frames for block in draft.base.model.blocks)
    room = budget.ram_bytes - sum(ram_map(kept, 0, 0, False).values())
    longest = max((grammar.fitting() for grammar in draft.grammars.values()), default=0)
    most = (
        _MOST_SPOTTING_TOKENS
        if any(g.has_wildcard for g in draft.grammars.values())
        else _MOST_TOKENS
    )[draft.base.is_large]
    tokens = min((room - ram_map(kept, 0, longest, False)["paths"]) // 4, most)
    links = min(2 * (tokens - _FEWEST_TOKENS), MAX_LINKS) * bool(longest)
    if tokens < (fewest := _FEWEST_TOKENS + (longest + _SPARE_LINKS + 1) // 2 * bool(longest)):
        ram = sum(ram_map(kept, fewest, longest, False).values())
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
    sets, symbols = _sets(draft)
    scored = _scored(base, sets, contexts)
    units = [
        0,
        *(range(EMBEDDING.start, EMBEDDING.stop) if teaches else ()),
        *sorted({*scored.values()}),
    ]
    places = {unit: number for number, unit in enumerate(units)}
    numbers = {state: places[unit] for state, unit in scored.items()}

    with_wildcard = [name for name, grammar in draft.grammars.items() if grammar.has_wildcard]
    teaching = base.model.teaching if teaches else None
    teaching = teaching and replace(teaching, worst_part=base.thresholds.word_part)
    return Model(
        base.model.blocks,
        *quantize_units(*base.units(units)),
        words=tuple(draft.words),
        sets=tuple(
            replace(
                own,
                graph=_with_states(own.graph, numbers),
                stray_cost=_stray_cost(draft, group),
                wildcard_unit=places[FILLER] if own.name in with_wildcard else 0,
            )
            for own, group in zip(sets, vocabulary.sets, strict=True)
        ),
        mode=vocabulary.mode,
        confidence=base.thresholds.confidences(fmean(word.threshold for word in draft.words)),
        budget=budget,
        tokens=tokens,
        links=links,
        symbols=symbols if links else "",
        teaching=teaching and replace(teaching, table_bytes=_FEWEST_TAUGHT * _TAUGHT_BYTES),
    )


def _sets(draft: Draft) -> tuple[tuple[WordSet, ...], str]:
    """Return the sets, whose states have the checkpoint's numbers, and the symbol table."""
    vocabulary, word_cost = draft.vocabulary, draft.base.thresholds.word_cost
    graphs, symbols = graphs_of(vocabulary, draft.grammars, typed.grammar_chain, word_cost)
    return vocabulary.numbered(draft.word_paths, draft.pause_steps, graphs), symbols


def _scored(base: Checkpoint, sets: Sequence[WordSet], contexts: int) -> dict[int, int]:
    """Map each state to the one that scores it. Only `contexts` of them keep their contexts."""
    arcs = [arc for word_set in sets for node in word_set.graph for arc in node.arcs]
    states = sorted({state & ~layout.STATE_SKIPPABLE for arc in arcs for state in arc.chain})
    in_context = sorted((s for s in states if s >> NEIGHBOUR_SHIFT), key=base.worth, reverse=True)
    return {s: s for s in states} | {s: s & layout.STATE_UNIT for s in in_context[contexts:]}


def _stray_cost(draft: Draft, group: Set) -> int:
    """Choose the cost of a step of speech that a path leaves out, which a set's words share."""
    if group.grammar:
        return draft.base.thresholds.sentence_stray_cost
    usual = draft.base.thresholds.stray_cost
    costs = [draft.stray_costs.get(word, usual) for word in group.leads]
    return round(float(np.mean(costs or [usual])))


def _with_states(graph: Graph, states: Mapping[int, int]) -> Graph:
    return tuple(
        replace(node, arcs=tuple(replace(a, chain=_mapped(a.chain, states)) for a in node.arcs))
        for node in graph
    )


def _mapped(chain: Chain, states: Mapping[int, int]) -> Chain:
    return tuple(states[s & ~layout.STATE_SKIPPABLE] | s & layout.STATE_SKIPPABLE for s in chain)
