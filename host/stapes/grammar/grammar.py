"""Compiles a grammar, to make its graph for a ROM and to parse and sample its sentences."""

import heapq
import math
import random
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import chain
from pathlib import Path

from stapes.errors import StapesError
from stapes.grammar.automaton import Move, automaton, components
from stapes.grammar.expand import Expansion
from stapes.grammar.forced import forced_words
from stapes.grammar.imports import gather, read_jsgf
from stapes.grammar.lists import list_slots
from stapes.grammar.rules import Rules
from stapes.grammar.steps import SLOT, Steps
from stapes.grammar.symbol_table import SymbolTable
from stapes.grammar.syntax import GrammarError
from stapes.grammar.templates import named_early
from stapes.grammar.unknown import limit_unknown_words
from stapes.rom.graph import MAX_ARCS, MAX_CHAIN_STATES, MAX_NODES, Arc, Chain, Graph, Node, Sums
from stapes.rom.symbols import WILDCARD, Sentence, parse_text
from stapes.toolchain.source import abi, layout
from stapes.vocabulary.aloud import read_aloud
from stapes.vocabulary.phonemes import PHONEMES, Pronunciation
from stapes.vocabulary.pronounce import Own
from stapes.vocabulary.sets import Vocabulary
from stapes.vocabulary.text_files import ready_grammars

Chains = Callable[[Pronunciation], Chain]

_TRIES_A_SAMPLE = 30
# A sampled sentence goes on to each next place this many times as often as it ends.
_GOING_ON = 2
# The shares of the insertion penalty that a word pays if it is on no loop, and so can be made up
# only once, or if it competes with a wildcard, whose toll it pays as well.
_ONCE_SHARE, _SPOTTED_SHARE = 0.2, 0.6


class Grammar:
    """A JSGF grammar, compiled to an automaton and checked against the chip's limits."""

    def __init__(
        self, text: str, name: str = "grammar", own: Own | None = None, path: Path | None = None
    ) -> None:
        """Compile JSGF text. `own` is as for `pronounce`. Imports are read from beside `path`."""
        self.name = name
        rules = Rules(gather(text, path))
        limit_unknown_words(rules, own or {})
        expansion = Expansion(rules, own or {})
        self.places = automaton(expansion.states, expansion.start)
        if WILDCARD in expansion.words:
            self.places = named_early(self.places)
        if expansion.words.keys() <= {WILDCARD}:
            raise GrammarError(None, "it has no sentence with a word in it")
        moves = [pair for place in self.places for pair in place.moves.items()]
        self.words = {word: expansion.words[word] for word, _ in moves}
        self.guesses = {word: way for word, way in expansion.guesses.items() if word in self.words}
        arcs = sum(len(self.words[word]) for word, _ in moves)
        if arcs > MAX_ARCS or len(self.places) > MAX_NODES:
            raise GrammarError(
                None,
                f"it needs {arcs:,} arcs between {len(self.places):,} nodes, and no ROM holds more "
                f"than {MAX_ARCS:,} and {MAX_NODES:,}: use fewer rules, or ranges such as <1-60>",
            )
        steps = chain(*(move.steps for _, move in moves), *(p.ending or () for p in self.places))
        slots = list(dict.fromkeys(str(step.what) for step in steps if step.does == SLOT))
        self.slots = tuple(slot for slot in slots if "." not in slot)
        self._forced = forced_words(self.places)
        filling = self.places
        if expansion.has_any_order:  # there a slot that is said again is a correction
            singly = Expansion(rules, own or {}, any_order=False)
            filling = automaton(singly.states, singly.start)
        self._lists = list_slots(filling, slots)
        self._symbols = SymbolTable()
        # This graph has exactly one arc for each move.
        self._plain = self.graph(lambda _: (0,), 0, 0, self._symbols)
        if not any(self._ends(reach) for reach in self._reaches[: self.fitting() + 1]) or any(
            _given(part.sums) > abi.MAX_SLOTS for node in self._plain for part in (node, *node.arcs)
        ):
            raise GrammarError(
                None,
                f"its sentences are too long: a chip holds {abi.MAX_SENTENCE_WORDS} words, and "
                f"{abi.MAX_SLOTS} values and slots",
            )

    @property
    def has_wildcard(self) -> bool:
        return WILDCARD in self.words

    def graph(
        self, chains: Chains, word: int, next_set: int, symbols: SymbolTable, word_cost: int = 0
    ) -> Graph:
        """Return the search graph for a set, and add the grammar's symbols to `symbols`.

        Every sentence is reported as the ROM's word number `word`, and leads to `next_set`.
        `chains` gives the HMM states of a pronunciation. `word_cost` is the insertion penalty of a
        word that can repeat.
        """
        ways = {said: dict.fromkeys(map(chains, spoken)) for said, spoken in self.words.items()}
        for said, own in ways.items():
            if max(map(len, own)) > MAX_CHAIN_STATES:
                raise StapesError(f'"{said}" is too long for one word: put a space in it')
        symbols.grammars += [word] * (word not in symbols.grammars)
        loops = components(self.places)

        def arcs(at: int, said: str, move: Move) -> list[Arc]:
            linked = at not in self._forced and bool(said != WILDCARD or move.steps)
            label = symbols.word(said + self._forced.get(move.to, "") * linked)
            share = 1 if loops[at] == loops[move.to] else _ONCE_SHARE
            share = _SPOTTED_SHARE * (said != WILDCARD) if self.has_wildcard else share
            cost, sums = move.cost + round(word_cost * share), self._sums(move.steps, symbols)
            return [Arc(way, move.to, cost, label, sums, linked) for way in ways[said]]

        return tuple(
            Node(
                tuple(arc for said, move in moves.items() for arc in arcs(at, said, move)),
                None if ending is None else word,
                0 if ending is None else next_set,
                self._sums(ending or (), symbols),
            )
            for at, (moves, ending) in enumerate(self.places)
        )

    def rom_bytes(self, chains: Chains | None = None) -> int:
        """Estimate the ROM that the grammar's graph and symbol table take.

        Without `chains`, each phoneme is assumed to have two HMM states.
        """
        symbols = SymbolTable()
        graph = self.graph(chains or _two_states_each, 0, 0, symbols)
        arcs = [arc for node in graph for arc in node.arcs]
        halfwords = sum(map(len, {arc.chain for arc in arcs}))
        halfwords += sum(len(sums) + 1 for sums in {part.sums for part in (*graph, *arcs)})
        tables = layout.NODE_BYTES * len(graph) + layout.ARC_BYTES * len(arcs)
        return tables + 2 * halfwords + len(symbols.text.encode())

    @cached_property
    def longest(self) -> int | None:
        """The most words in a sentence, or None if something repeats."""
        reached = {0}
        for count in range(len(self.places)):
            reached = {move.to for at in reached for move in self.places[at].moves.values()}
            if not reached:
                return count
        return None

    @cached_property
    def fewest_phonemes(self) -> int:
        """The number of phonemes in the shortest sentence that has any words."""
        reached, done = [(0, 0)], set()
        while True:
            sounds, at = heapq.heappop(reached)
            if sounds and self.places[at].ending is not None:
                return sounds
            if (at, bool(sounds)) not in done:
                done.add((at, bool(sounds)))
                for word, move in self.places[at].moves.items():
                    heapq.heappush(reached, (sounds + min(map(len, self.words[word])), move.to))

    def fitting(self, links: int = abi.MAX_SENTENCE_WORDS) -> int:
        """Return the number of recorded words up to which every sentence fits the chip.

        `links` is the number of words that the chip's backtrace can hold. The chip's limit on
        values and slots applies too.
        """
        most = min(links, abi.MAX_SENTENCE_WORDS, len(self._reaches) - 1)
        reaches = enumerate(self._reaches[: most + 1])
        full = (n for n, reach in reaches if max(self._ends(reach), default=0) > abi.MAX_SLOTS)
        return next(full, most + 1) - 1

    def lengths(self, links: int = abi.MAX_SENTENCE_WORDS) -> str:
        """Describe for a user how long the sentences can be, and how long a sentence fits."""
        fitting = self.fitting(links)
        if self.longest and fitting == len(self._reaches) - 1:
            return (
                f"Its longest sentence has {self.longest} word{'s' * (self.longest > 1)}, and fits."
            )
        longest = f"have up to {self.longest} words" if self.longest else "can be of any length"
        return (
            f"Its sentences {longest}. All of up to {fitting} words fit; longer may give no match."
        )

    def parse(self, words: str | Sequence[str]) -> dict | None:
        """Return the slots of a sentence, or None if it is not in the grammar.

        A string is first normalised as typed text is.
        """
        readings = read_aloud(words) if isinstance(words, str) else [words]
        found = parse_text(self._plain, self._symbols.parsed(), readings)
        return found.slots if found else None

    def samples(self, count: int, seed: int = 0) -> list[Sentence]:
        """Draw up to `count` different sentences that fit the chip, by the grammar's weights."""
        generator, most, found = random.Random(seed), self.fitting(), {}
        for _ in range(_TRIES_A_SAMPLE * count):
            words = tuple(self._wander(generator, most))
            if words not in found and words and (slots := self.parse(words)) is not None:
                found[words] = Sentence(" ".join(words), slots)
            if len(found) == count:
                break
        return list(found.values())

    def _wander(self, generator: random.Random, most: int) -> Iterator[str]:
        """Yield the words of a random walk through the automaton.

        Arcs that lead to the same place share their probability, because otherwise numbers would
        crowd out everything else.
        """
        at, word = 0, None
        while (most := most - (at not in self._forced)) >= 0:
            moves, ending = self.places[at]
            if word == WILDCARD:
                moves = {said: move for said, move in moves.items() if said != WILDCARD}
            crowds = Counter(move.to for move in moves.values())
            odds = [
                _GOING_ON * math.exp(-cost / layout.SCORES_PER_NAT) / crowds[to]
                for to, cost, _ in moves.values()
            ]
            (word,) = generator.choices([*moves, None], [*odds, ending is not None])
            if word is None:
                return
            yield word
            at = moves[word].to

    def _sums(self, steps: Steps, symbols: SymbolTable) -> Sums:
        return symbols.sums(steps, self._lists)

    @cached_property
    def _reaches(self) -> list[dict[int, int]]:
        """For each number of recorded words, map the nodes reached to the most values on the way.

        The list ends with the longest sentence, or at one word more than the chip holds.
        """
        reaches, reach = [], {0: 0}
        while reach and len(reaches) <= abi.MAX_SENTENCE_WORDS + 1:
            waiting, following = [*reach], {}
            while waiting:
                for arc in self._plain[at := waiting.pop()].arcs:
                    own, given = following if arc.linked else reach, reach[at] + _given(arc.sums)
                    if given > own.get(arc.to, -1):
                        own[arc.to] = given
                        waiting += [arc.to] * (not arc.linked)
            reaches.append(reach)
            reach = following
        return reaches

    def _ends(self, reach: dict[int, int]) -> list[int]:
        """Return how many values are given in all by the sentences that end at each node of
        `reach`.
        """
        nodes = ((self._plain[at], given) for at, given in reach.items())
        return [given + _given(node.sums) for node, given in nodes if node.word is not None]


def read_grammar(source: Path | str, own: Own | None = None) -> Grammar:
    """Compile a grammar from a file, or from the name of a ready grammar."""
    path, ready = Path(source), ready_grammars()
    if not path.is_file():
        if str(source) not in ready:
            raise StapesError(
                f"there is no file {path}. The ready grammars are: {', '.join(ready)}"
            )
        path = ready[str(source)]
    text = read_jsgf(path)
    try:
        return Grammar(text, path.stem, own, path)
    except GrammarError as error:
        raise StapesError(f"{path}{error}") from error
    except StapesError as error:
        raise StapesError(f"{path}: {error}") from error
    except RecursionError as error:
        raise StapesError(f"{path} has rules inside rules too deeply") from error


def read_grammars(vocabulary: Vocabulary) -> dict[str, Grammar]:
    """Compile each of a vocabulary's grammars, and return them by the names of their sets."""
    return {name: read_grammar(at, vocabulary.said) for name, at in vocabulary.grammars.items()}


def graphs_of(
    vocabulary: Vocabulary, grammars: Mapping[str, Grammar], chains: Chains, word_cost: int = 0
) -> tuple[dict[str, Graph], str]:
    """Return the graphs that `Vocabulary.numbered` takes, and the ROM's symbol table as text."""
    symbols, graphs = SymbolTable(vocabulary.form), {}
    names = [group.name for group in vocabulary.sets]
    for group in vocabulary.sets:
        if group.grammar:
            (next_set,) = group.leads.values()
            word, to = vocabulary.grammar_word(group.name), names.index(next_set)
            graphs[group.name] = grammars[group.name].graph(chains, word, to, symbols, word_cost)
    return graphs, symbols.text


def _given(sums: Sums) -> int:
    """Count the values that these sums add to the sentence's payload."""
    return sum(kind == layout.SUM_GIVE for kind, _ in sums)


def _two_states_each(way: Pronunciation) -> Chain:
    states = tuple(2 * PHONEMES.index(sound) + state for sound in way for state in (0, 1))
    return states[:MAX_CHAIN_STATES] or (0,)
