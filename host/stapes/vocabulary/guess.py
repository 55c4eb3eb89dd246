"""Guesses how a word sounds, by analogy with the dictionary words that share its letters.

Every run of the word's letters is looked up, and the words that hold it vote on its sounds. The
guess is the string of sounds with which all the runs agree best.
"""

import math
from collections import Counter
from collections.abc import Iterator, Mapping
from functools import cache

import numpy as np

from stapes.vocabulary.lexicon import entries, marked
from stapes.vocabulary.phonemes import VOWELS, Pronunciation, unstressed

_VOTERS = 40
_BEAM = 16
_LONGEST_RUN = 10
# The share of the vote that is left for sounds that nobody voted for, where there is one voter.
_DOUBT = 0.1

# What each letter can stand for, besides nothing.
_ANY_VOWEL = ",".join(VOWELS)
_WRITTEN = {
    "a": f"{_ANY_VOWEL},Y AX,W AA",
    "b": "B",
    "c": "K,S,CH,SH,T S",
    "d": "D,T,JH",
    "e": f"{_ANY_VOWEL},Y,Y UW",
    "f": "F,V",
    "g": "G,JH,ZH,F,K",
    "h": "HH",
    "i": f"{_ANY_VOWEL},Y,AY AX",
    "j": "JH,Y,HH,ZH",
    "k": "K",
    "l": "L,AX L,Y",
    "m": "M,AX M,M AX",
    "n": "N,NG,AX N,N Y",
    "o": f"{_ANY_VOWEL},W,W AH",
    "p": "P,F",
    "q": "K",
    "r": "R,ER",
    "s": "S,Z,SH,ZH,IH Z",
    "t": "T,TH,DH,SH,CH,D",
    "u": f"{_ANY_VOWEL},W,Y UW,Y AX,Y UH,Y ER,AX W",
    "v": "V,F",
    "w": "W,V,F",
    "x": "K S,G Z,K SH,Z",
    "y": f"{_ANY_VOWEL},Y",
    "z": "Z,S,ZH,T S",
}
_SOUNDS = {
    letter: {tuple(way.split()) for way in ways.split(",")} for letter, ways in _WRITTEN.items()
}

Aligned = tuple[Pronunciation, ...]  # the sounds of each letter


class Guesser:
    def __init__(self, known: Mapping[str, str]) -> None:
        """`known` has cmudict's entries, by word."""
        self._known = known
        self._words = [word for word in known if word.replace("'", "").isalpha()]
        self._text = np.frombuffer(f" {' '.join(self._words)} ".encode(), np.uint8)
        self._starts = np.flatnonzero(self._text == ord(" "))
        self._aligned = cache(self._align)

    def guess(self, word: str) -> Pronunciation:
        """For a word of lower-case letters and apostrophes."""
        padded = f" {word} "
        votes = dict(self._votes(padded))
        beam: list[tuple[float, Aligned]] = [(0, ((),))]
        for end in range(2, len(padded) + 1):
            runs = [(start, votes[start, end]) for start in range(end) if (start, end) in votes]
            ways = dict.fromkeys(way[-1] for _, run in runs for way in run) or [()]
            grown = [(score, (*sounds, way)) for score, sounds in beam for way in ways]
            scored = [
                (score + sum(run.get(sounds[start:], 0) for start, run in runs), sounds)
                for score, sounds in grown
            ]
            beam = sorted(scored, reverse=True)[:_BEAM]
        found = [tuple(sound for way in sounds for sound in way) for _, sounds in beam]
        return next((way for way in found if set(way) & set(VOWELS)), (*found[0], "AX"))

    def _votes(self, padded: str) -> Iterator[tuple[tuple[int, int], dict[Aligned, float]]]:
        """For each run of letters, what its sounds gain by being each way that it is said."""
        codes = padded.encode()
        for start in range(len(padded) - 1):
            places = np.flatnonzero(self._text[:-1] == codes[start])
            for length in range(1, min(_LONGEST_RUN, len(padded) - start) + 1):
                found = self._text.take(places + length - 1, mode="clip")
                places = places[found == codes[start + length - 1]]
                asked = places[:: len(places) // _VOTERS + 1]
                numbers = np.searchsorted(self._starts, asked, "right") - 1
                offsets = asked - self._starts[numbers]
                counts = Counter(
                    aligned[offset : offset + length]
                    for number, offset in zip(numbers.tolist(), offsets.tolist(), strict=True)
                    if (aligned := self._aligned(number))
                )
                doubt = _DOUBT * math.sqrt(counts.total())
                gains = {way: math.log1p(count / doubt) for way, count in counts.items()}
                yield (start, start + length), gains

    def _align(self, number: int) -> Aligned | None:
        """With nothing for the space on either side. An abbreviation has no alignment."""
        word = self._words[number]
        aligned = _shared_out(word, unstressed(marked(self._known[word])))
        return aligned and ((), *aligned, ())


def _shared_out(letters: str, sounds: Pronunciation) -> Aligned | None:
    """Each sound goes to the first letter that can have it."""
    if not letters or len(sounds) > 2 * len(letters):
        return None if sounds else ()
    for size in (1, 2, 0):
        if not size or sounds[:size] in _SOUNDS.get(letters[0], ()):
            rest = _shared_out(letters[1:], sounds[size:])
            if rest is not None:
                return (sounds[:size], *rest)
    return None


@cache
def _guesser() -> Guesser:
    return Guesser(entries())


@cache
def guess(word: str) -> Pronunciation:
    return _guesser().guess(word)
