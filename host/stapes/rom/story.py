"""A story as a ROM holds it: its words, their chains of output units, and the costs of moves."""

import re
from dataclasses import dataclass, fields
from functools import cached_property
from itertools import pairwise

from stapes.toolchain.source import layout

# The header has one byte to locate a story's fields, which follow those of the blocks.
MAX_STORY_BLOCKS: int = (4 * 255 - layout.T_BLOCKS) // layout.BLOCK_BYTES

# A word without the punctuation and the space around it. A sign that is read aloud is part of it.
_BARE = re.compile(r"[$£€#]?[^\W_](?:.*[^\W_])?[%°]?", re.DOTALL)


@dataclass(frozen=True)
class Costs:
    """What a path through a story pays, and when a word counts as read.

    All are in quarters of a nat. A word's *fit* starts at `first_fit`. At each step it gains
    `allowance`, and loses as much as the word's state scores under the filler.
    """

    other_speech: int  # each step of speech that is not in the text
    worst_step: int  # the most that one step inside a word can cost
    quick_state: int  # an HMM state that was too short to be heard
    skip: int  # passing over a word
    replace: int  # the same, after other speech in its place
    jump: int  # beginning a word that is not the next or the one after
    back: int  # finishing that word, if the reader had already reached it
    ahead: int  # the same, if the reader had not
    first_fit: int
    best_fit: int  # a fit cannot rise above this
    allowance: int
    least_fit: int  # a word that ends with a lower fit was misread
    suspicion: int  # that bar rises by this much if one of the last few words was not read
    second_try: int  # and by this much for a word that the reader has jumped to or is reading again
    lost: int  # misreading or passing over a word soon after another, as other speech would


# Where each cost lies among a story's fields.
COST_FIELDS: dict[str, int] = {
    field.name: getattr(layout, f"Y_{field.name.upper()}") for field in fields(Costs)
}


@dataclass(frozen=True)
class StoryWord:
    """One occurrence of a word."""

    written: str  # with its punctuation, and the space or line break after it
    chains: tuple[tuple[int, ...], ...]  # for each pronunciation, the output unit of each HMM state
    ends_sentence: bool
    small: bool  # a coach lets it go

    @property
    def bare(self) -> str:
        """The word by itself, as a coach would say it or list it."""
        return found[0] if (found := _BARE.search(self.written)) else self.written.strip()

    @property
    def entry(self) -> bytes:
        """The word's chains as the engine reads them."""
        return b"".join(bytes([*chain, 0]) for chain in self.chains) + b"\0"


@dataclass(frozen=True)
class Story:
    words: tuple[StoryWord, ...]
    costs: Costs

    @cached_property
    def sentences(self) -> tuple[range, ...]:
        """The indexes of each sentence's words."""
        ends = (number for number, word in enumerate(self.words, 1) if word.ends_sentence)
        return tuple(range(*edges) for edges in pairwise([0, *ends]))

    @property
    def largest_table_bytes(self) -> int:
        """The size of the text or of the chains, whichever is larger. A u16 must reach it all."""
        text = sum(len(word.written.encode()) + 1 for word in self.words)
        return max(text, sum(map(len, {word.entry for word in self.words})))

    def text(self, sentence: range) -> str:
        return "".join(self.words[number].written for number in sentence).strip()
