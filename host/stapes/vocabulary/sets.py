"""A vocabulary and its sets, which say what words are listened for at each moment."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import combinations
from typing import NamedTuple

from stapes.rom.graph import Graph, WordPath, word_graph
from stapes.rom.model import STEP_SECONDS, WordSet

DEFAULT_ALARMS_PER_HOUR = 0.2

# The steps to wait before answering. The first word to score may not be the one that was said, and
# if a wake word were answered before its end, the rest of it could be taken for a command.
WAIT_STEPS = 2


class Pauses(NamedTuple):
    """The seconds of silence that end a sentence. People stop to think between its words."""

    finished: float = 0.52  # where no word can follow
    may_go_on: float = 1.2
    must_go_on: float = 2.4


@dataclass(frozen=True)
class Set:
    """Words that are listened for together, or a grammar, and the sets that they lead to."""

    name: str
    leads: dict[str, str]  # its words, each with the set that it leads to
    timeout_s: float = 0  # 0 means that the set never times out.
    then: str | None = None  # the set that a time-out leads to; None means the first set
    next: str | None = None  # the set that follows a word that is not in `leads`
    # A grammar's file or ready name. `leads` then holds one word, which stands for every sentence.
    # It is the name of this set or, for the sets of a form, of the first one.
    grammar: str | None = None
    pauses: Pauses = field(default_factory=Pauses)  # for a grammar

    @property
    def taught_next(self) -> str:
        """The set that follows a word taught into this one.

        It is `next` if that is given, or the set that all the other words lead to, or else this set
        itself.
        """
        places = set(self.leads.values())
        return self.next or (places.pop() if len(places) == 1 else self.name)


@dataclass(frozen=True)
class Vocabulary:
    """The sets of a ROM, with its mode, its false alarm targets and any custom pronunciations."""

    sets: tuple[Set, ...]  # The first is active at the start.
    mode: str = "word"
    alarms_per_hour: float = DEFAULT_ALARMS_PER_HOUR  # for each word, in spot mode
    word_alarms_per_hour: dict[str, float] = field(default_factory=dict)
    said: dict[str, tuple[str, ...]] = field(default_factory=dict)  # the user's own pronunciations
    form: dict[str, object] = field(default_factory=dict)  # for the symbol table of a web form

    @classmethod
    def of(cls, words: Sequence[str]) -> "Vocabulary":
        """Return a vocabulary with one set, which holds all of `words`."""
        return cls((Set("main", dict.fromkeys(words, "main")),))

    @classmethod
    def of_grammar(cls, grammar: str, name: str) -> "Vocabulary":
        """Return a vocabulary with one grammar, whose sentences are reported as the word `name`."""
        return cls((Set(name, {name: name}, grammar=grammar),))

    @property
    def grammars(self) -> dict[str, str]:
        """The sets that are grammars, each with its file or ready name."""
        return {group.name: group.grammar for group in self.sets if group.grammar}

    @property
    def words(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(word for group in self.sets for word in group.leads))

    @property
    def keywords(self) -> tuple[str, ...]:
        """The words that can come at any time: those of sets with no time-out."""
        lasting = [group for group in self.sets if not group.timeout_s]
        return tuple(dict.fromkeys(word for group in lasting for word in group.leads))

    def pairs(self, among: Collection[str]) -> list[tuple[str, str]]:
        """Return every pair of words from `among` that are in the same set."""
        members = (sorted(word for word in group.leads if word in among) for group in self.sets)
        return list(dict.fromkeys(pair for words in members for pair in combinations(words, 2)))

    def grammar_word(self, name: str) -> int:
        """Return the number of the word that stands for the sentences of the set `name`."""
        (word,) = next(group.leads for group in self.sets if group.name == name)
        return self.words.index(word)

    def rate(self, word: str) -> float:
        """Return the target rate of false alarms an hour for `word`."""
        return self.word_alarms_per_hour.get(word, self.alarms_per_hour)

    def numbered(
        self,
        word_paths: Sequence[Sequence[WordPath]],
        pause_steps: int,
        graphs: Mapping[str, Graph] | None = None,
    ) -> tuple[WordSet, ...]:
        """Return the sets in the ROM's form, from each word's paths and each grammar's graph."""
        words, names = self.words, [group.name for group in self.sets]
        return tuple(
            WordSet(
                group.name,
                (graphs or {})[group.name]
                if group.grammar
                else word_graph(
                    {words.index(word): names.index(to) for word, to in group.leads.items()},
                    word_paths,
                ),
                WAIT_STEPS,
                _steps(group.pauses.finished) if group.grammar else pause_steps,
                _steps(group.timeout_s),
                names.index(group.then or names[0]),
                names.index(group.taught_next),
                bool(group.grammar),
                open_pause_steps=_steps(group.pauses.may_go_on) if group.grammar else 0,
                unfinished_pause_steps=_steps(group.pauses.must_go_on) if group.grammar else 0,
            )
            for group in self.sets
        )


def _steps(seconds: float) -> int:
    return round(seconds / STEP_SECONDS)
