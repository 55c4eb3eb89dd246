"""Which words are listened for when."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import combinations

from stapes.rom.graph import Graph, WordPath, word_graph
from stapes.rom.model import STEP_SECONDS, WordSet

DEFAULT_ALARMS_PER_HOUR = 0.2

# The first word to score may not be the one that was said, and a wake word that answered before
# its end would have that taken for a command.
WAIT_STEPS = 2
# People stop to think between the words of a sentence.
SENTENCE_PAUSE_STEPS = 15


@dataclass(frozen=True)
class Set:
    name: str
    leads: dict[str, str]  # its words, each with the set that it leads to
    timeout_s: float = 0  # 0 is never
    then: str | None = None  # where a time-out leads; None is the first set
    next: str | None = None  # where a word leads that `leads` lacks
    grammar: str | None = None  # a file or a ready name; `leads` then has just the set's own name

    @property
    def taught_next(self) -> str:
        """Where a word leads that is taught into this set: where its other words do."""
        places = set(self.leads.values())
        return self.next or (places.pop() if len(places) == 1 else self.name)


@dataclass(frozen=True)
class Vocabulary:
    sets: tuple[Set, ...]  # the first is active at the start
    mode: str = "word"
    alarms_per_hour: float = DEFAULT_ALARMS_PER_HOUR  # for each word, in spot mode
    word_alarms_per_hour: dict[str, float] = field(default_factory=dict)
    said: dict[str, tuple[str, ...]] = field(default_factory=dict)  # for `pronounce`

    @classmethod
    def of(cls, words: Sequence[str]) -> "Vocabulary":
        """One set."""
        return cls((Set("main", dict.fromkeys(words, "main")),))

    @classmethod
    def of_grammar(cls, grammar: str, name: str) -> "Vocabulary":
        """One set, whose sentences are all heard as the word `name`."""
        return cls((Set(name, {name: name}, grammar=grammar),))

    @property
    def grammars(self) -> dict[str, str]:
        """The words that stand for grammars, each with its file or ready name."""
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
        """Every two of some words that are listened for together."""
        members = (sorted(word for word in group.leads if word in among) for group in self.sets)
        return list(dict.fromkeys(pair for words in members for pair in combinations(words, 2)))

    def rate(self, word: str) -> float:
        return self.word_alarms_per_hour.get(word, self.alarms_per_hour)

    def numbered(
        self,
        word_paths: Sequence[Sequence[WordPath]],
        pause_steps: int,
        graphs: Mapping[str, Graph] | None = None,
        sentence_pause_steps: int = SENTENCE_PAUSE_STEPS,
    ) -> tuple[WordSet, ...]:
        """The sets as in a ROM, given the ways to say each word and each grammar's graph."""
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
                sentence_pause_steps if group.grammar else pause_steps,
                round(group.timeout_s / STEP_SECONDS),
                names.index(group.then or names[0]),
                names.index(group.taught_next),
                bool(group.grammar),
            )
            for group in self.sets
        )
