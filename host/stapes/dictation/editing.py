"""Obeys the spoken commands for punctuation and editing, and gives sentences their capitals."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

from stapes.dictation.search import Word

_SCRATCH, _STOP = "scratch that", "stop dictation"
_MARKS = {
    **{"comma": ",", "full stop": ".", "question mark": "?", "exclamation mark": "!"},
    **{"new line": "\n", "new paragraph": "\n\n"},
}
# A model that learnt from books has hardly heard these commands, and often writes them in these
# ways. Nobody would dictate any of them as words.
_MISHEARD = {
    "comma": ("commer", "commar", "comah", "komma", "kamma", "camma"),
    "full stop": ("ful stop", "fill stop", "fool stop", "phil stop", "fills top", "fulstop"),
    "new line": ("nuline", "nu line", "knew line"),
}
_HEARD_AS = {
    way: command
    for command in (*_MARKS, _SCRATCH, _STOP)
    for way in (command, command.replace(" ", ""), *_MISHEARD.get(command, ()))
}
_LIKELIHOODS = {"comma": 0.2, "full stop": 0.2, _SCRATCH: 0.01, _STOP: 0.01}
# What the search takes for the probability of each command between any two words.
COMMANDS = {way: _LIKELIHOODS.get(command, 0.04) for way, command in _HEARD_AS.items()}

_SENTENCE_ENDS = (".", "?", "!", "\n")


@dataclass(frozen=True)
class Edit:
    """What one phrase did: it took `erased` off the end of the text, and then put `added` there."""

    erased: str
    added: str
    words: list[Word]  # those of `added`
    stops: bool  # whether it ended the dictation


class Editor:
    """Holds a text as a list of words, in which each mark of punctuation is a word of its own."""

    def __init__(self) -> None:
        self.words: list[Word] = []
        self._starts: list[int] = []  # the index of each word that began a phrase or a sentence

    def take(self, heard: Iterable[Word], may_stop: bool = True) -> Edit:
        """Add a phrase. "Scratch that" goes back to the last pause or the start of the sentence."""
        words = self.words
        kept, erased, stops, opens_phrase = len(words), "", False, True
        for word, command in _commands(list(heard)):
            if command == _STOP:
                if stops := may_stop:
                    break
            elif command == _SCRATCH:
                start = self._starts.pop() if self._starts else 0
                erased = self._text(start, kept) + erased
                del words[start:]
                kept, opens_phrase = min(kept, start), True
            else:
                opens_sentence = not words or words[-1].text.endswith(_SENTENCE_ENDS)
                if opens_phrase or (opens_sentence and not command):
                    self._starts.append(len(words))
                opens_phrase = False
                if command:
                    word = replace(word, text=_MARKS[command], spelt=False)
                elif word.text.islower() and (opens_sentence or word.text == "i"):
                    word = replace(word, text=word.text.capitalize())  # iPhone keeps its own case
                words.append(word)
        return Edit(erased, self._text(kept, len(words)), with_marks_attached(words[kept:]), stops)

    def _text(self, start: int, end: int) -> str:
        return joined(self.words[start:end], self.words[start - 1].text if start else "")


def joined(words: Iterable[Word], before: str = "") -> str:
    """Return the text of some words, with a space at its start if it needs one after `before`."""
    parts = []
    for word in words:
        apart = before and not before.endswith("\n") and word.text not in _MARKS.values()
        parts.append(f" {word.text}" if apart else word.text)
        before = word.text
    return "".join(parts)


def with_marks_attached(words: Iterable[Word]) -> list[Word]:
    """Return just the words that were spoken as words, each with the punctuation after it."""
    kept: list[Word] = []
    for word in words:
        if word.text not in _MARKS.values():
            kept.append(word)
        elif kept:
            kept[-1] = replace(kept[-1], text=kept[-1].text + word.text.strip())
    return kept


def _commands(words: list[Word]) -> Iterator[tuple[Word, str | None]]:
    """Yield each word with the command that it is, if any. A command may be heard as two words."""
    at = 0
    while at < len(words):
        pair = " ".join(word.text for word in words[at : at + 2]).lower()
        if pair in _HEARD_AS:
            yield words[at], _HEARD_AS[pair]
            at += 2
        else:
            yield words[at], _HEARD_AS.get(words[at].text.lower())
            at += 1
