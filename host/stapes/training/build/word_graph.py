"""Reduces grammars to the pairs of words that they allow, and labels speech with those words."""

from collections.abc import Callable, Iterable, Sequence
from itertools import product

import numpy as np
from numpy.typing import NDArray

from stapes.acoustic.units import SILENCE, hmm_states
from stapes.grammar import Grammar
from stapes.grammar.symbol_table import SymbolTable
from stapes.rom.graph import Chain
from stapes.toolchain.source import layout
from stapes.training.align.forced import Alignment
from stapes.training.finetune.sequence_loss import WORD_SHIFT, WordGraph
from stapes.vocabulary.phonemes import Pronunciation

Labels = NDArray[np.int32]


class GrammarWords:
    """Numbers each pronunciation of the words of some grammars."""

    def __init__(self, grammars: Iterable[Grammar]) -> None:
        self._grammars = [*grammars]
        self._words = [ways for grammar in self._grammars for ways in grammar.words.values()]
        ways = dict.fromkeys(way for ways in self._words for way in ways)
        self._numbers = {way: number for number, way in enumerate(ways)}

    def __contains__(self, way: Pronunciation) -> bool:
        return way in self._numbers

    def graph(self, chains: Callable[[Pronunciation], Chain], word_cost: int) -> WordGraph | None:
        """Return None if there are no grammars. Any sentence may follow the end of another."""
        if not (count := len(self._numbers)):
            return None
        costs, same = np.full((count, count), np.inf), np.zeros((count, count), bool)
        for grammar in self._grammars:
            nodes = grammar.graph(lambda way: (self._numbers[way],), 0, 0, SymbolTable(), word_cost)
            arriving = {(arc.chain, arc.to) for node in nodes for arc in node.arcs}
            for chain, to in arriving:
                for arc in nodes[to].arcs + nodes[0].arcs * (nodes[to].word is not None):
                    costs[chain + arc.chain] = min(costs[chain + arc.chain], arc.cost)
        for ways in self._words:
            for pair in product([self._numbers[way] for way in ways], repeat=2):
                same[pair] = True
        return WordGraph([*map(chains, self._numbers)], costs / layout.SCORES_PER_NAT, same)

    def of_generated(self, states: NDArray[np.integer], meant: Sequence[Pronunciation]) -> Labels:
        """Label speech as the words that were meant, though an accent changed some phonemes."""
        order = [
            SILENCE,
            *(state + self._bits([way]) for way in meant for state in hmm_states(way)),
        ]
        begun = np.cumsum((np.diff(states, prepend=SILENCE) != 0) & (states != SILENCE))
        return np.array(order, np.int32)[begun * (states != SILENCE)]

    def of_aligned(self, alignment: Alignment, words: Sequence[Sequence[Pronunciation]]) -> Labels:
        labels = alignment.states.astype(np.int32)
        for ways, (start, stop) in zip(words, alignment.words, strict=True):
            labels[start:stop] += self._bits(ways)
        return labels

    def _bits(self, ways: Sequence[Pronunciation]) -> int:
        return next((self._numbers[way] + 1 for way in ways if way in self), 0) << WORD_SHIFT
