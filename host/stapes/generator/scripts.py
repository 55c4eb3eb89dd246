"""What the generator is asked to say: a phrase, its near misses, other words and other talk."""

from collections.abc import Collection, Iterator, Sequence
from functools import cache
from itertools import accumulate, pairwise

import numpy as np

from stapes.generator.accents import accented, in_step
from stapes.generator.speech import Generator, Script
from stapes.vocabulary.lexicon import entries, pronunciations
from stapes.vocabulary.phonemes import VOWELS, Pronunciation
from stapes.vocabulary.pronounce import Reading

Random = np.random.Generator

# People give a command more slowly than they read aloud. These are the mean and the standard
# deviation of the log of a script's slowness.
_COMMAND_SLOWNESS, _TALK_SLOWNESS = (0.15, 0.16), (-0.03, 0.13)
_PAUSE_IN_PHRASE, _PAUSE_IN_TALK = 0.06, 0.1  # the probability of a pause after a word
_USUAL_WAY = 0.4  # the probability of a word's first pronunciation, beside its share of the rest
_RARE_WORDS = 0.12  # the share of talk that is drawn from the whole dictionary
_REPLACED = 0.3, 0.6  # the share of a phrase's phonemes that a near miss changes
_CUT_SHORT = 0.2  # the share of near misses that leave those phonemes out instead
_AS_TALK = 0.4  # the share of near misses that are said at the pace of running speech
_TRIES = 20
# This share of a keyword's utterances has an accent. In a shorter word, a changed vowel would
# usually make a different word.
_ACCENTED, _FEWEST_ACCENTED_PHONEMES = 0.5, 5
_DROPS_R, _CASUAL_SLOWNESS = 0.5, 0.93


def phrase(reading: Reading, random: Random) -> Script:
    """The words as a command, each in one of its pronunciations."""
    return _command([_way(ways, random) for ways in reading], random)


def keyword(reading: Reading, avoided: Collection[Pronunciation], random: Random) -> Script:
    """The same, but often in an accent, unless that would make it one of `avoided`."""
    words = [_way(ways, random) for ways in reading]
    if sum(map(len, words)) >= _FEWEST_ACCENTED_PHONEMES and random.random() < _ACCENTED:
        changed = [accented(word, random) for word in words]
        words = words if sum(changed, ()) in avoided else changed
    return _command(words, random)


def sentence(reading: Reading, random: Random) -> Script:
    """The words as a command or, the more of them there are, as running speech."""
    words = [_way(ways, random) for ways in reading]
    return (_command if random.random() < len(words) ** -0.5 else _running)(words, random)


def as_people_say(script: Script, random: Random) -> Script:
    """Half of the time, the same words in an accent and a little more quickly."""
    if random.random() >= _ACCENTED:
        return script
    drops_r = random.random() < _DROPS_R
    groups = [[in_step(word, drops_r, random) for word in group] for group in script.groups]
    return Script(groups, script.slowness * _CASUAL_SLOWNESS)


def near_miss(
    reading: Reading,
    others: Sequence[Pronunciation],
    avoided: Collection[Pronunciation],
    random: Random,
) -> Script:
    """The phrase with a run of its phonemes left out, or replaced by a piece of one of `others`.

    The result is none of the `avoided` pronunciations, and contains none of them.
    """
    for _ in range(_TRIES):
        words = [_way(ways, random) for ways in reading]
        sounds = sum(words, ())
        count = max(round(len(sounds) * random.uniform(*_REPLACED)), 1)
        start = int(np.clip(random.integers(-1, len(sounds) - count + 2), 0, len(sounds) - count))
        donor = (
            others[int(random.integers(len(others)))] + others[int(random.integers(len(others)))]
        )
        piece = donor[random.integers(max(len(donor) - count, 0) + 1) :][:count]
        at_an_end = start in (0, len(sounds) - count)
        piece = () if at_an_end and count > 1 and random.random() < _CUT_SHORT else piece
        changed = sounds[:start] + piece + sounds[start + count :]
        if _is_distinct(sounds[start:][:count], piece) and _is_usable(changed, avoided):
            edges = [0, *accumulate(map(len, words[:-1])), len(changed)]
            words = [changed[a:b] for a, b in pairwise(edges) if changed[a:b]]
            return (_running if random.random() < _AS_TALK else _command)(words, random)
    return _command([next(other for other in others if _is_usable(other, avoided))], random)


def wrong_word(reading: Reading, others: Sequence[Pronunciation], random: Random) -> Script:
    """A sentence with one of `others` in place of a word. Longer words are likelier to go."""
    lengths = np.array([len(ways[0]) for ways in reading])
    at = int(random.choice(len(reading), p=lengths**2 / (lengths**2).sum()))
    drawn = (others[n] for n in random.integers(len(others), size=_TRIES))
    new = min(drawn, key=lambda other: (other in reading[at], abs(len(other) - lengths[at])))
    return sentence((*reading[:at], (new,), *reading[at + 1 :]), random)


def donors(generator: Generator, count: int, random: Random) -> list[Pronunciation]:
    """Words for near misses to take their wrong sounds from."""
    return [pronunciations(word)[0] for word in random_words(generator, count, random, 0.7)]


def random_words(
    generator: Generator, count: int, random: Random, flatness: float = 0
) -> list[str]:
    """Words by their frequency in English. A `flatness` towards 1 favours the rarer ones."""
    shares = generator.word_probabilities ** (1 - flatness)
    common = random.choice(len(shares), count, p=shares / shares.sum())
    rare, is_rare = random.choice(_dictionary(), count), random.random(count) < _RARE_WORDS
    return [str(rare[n] if is_rare[n] else generator.words[common[n]]) for n in range(count)]


def remarks(generator: Generator, count: int, random: Random) -> Iterator[tuple[str, Script]]:
    """Texts of one to three words, each with a script that says it as a command is said."""
    words = iter(random_words(generator, 3 * count, random, 0.6))
    for length in random.choice([1, 1, 1, 1, 2, 2, 3], count):
        text = [next(words) for _ in range(length)]
        yield " ".join(text), phrase(tuple(tuple(pronunciations(word)) for word in text), random)


def talk(generator: Generator, count: int, random: Random) -> Iterator[tuple[str, Script]]:
    """Texts of twelve words, each with a script that says it as running speech."""
    for text in np.reshape(random_words(generator, 12 * count, random), (count, -1)).tolist():
        yield " ".join(text), _running([_way(pronunciations(w), random) for w in text], random)


def _running(words: Sequence[Pronunciation], random: Random) -> Script:
    return Script(_grouped(words, _PAUSE_IN_TALK, random), np.exp(random.normal(*_TALK_SLOWNESS)))


def _command(words: Sequence[Pronunciation], random: Random) -> Script:
    slowness = np.exp(random.normal(*_COMMAND_SLOWNESS))
    return Script(_grouped(words, _PAUSE_IN_PHRASE, random), slowness)


def _way(ways: Sequence[Pronunciation], random: Random) -> Pronunciation:
    return ways[0 if random.random() < _USUAL_WAY else int(random.integers(len(ways)))]


def _grouped(
    words: Sequence[Pronunciation], pause: float, random: Random
) -> list[Sequence[Pronunciation]]:
    breaks = [at for at in range(1, len(words)) if random.random() < pause]
    return [words[start:stop] for start, stop in pairwise([0, *breaks, len(words)])]


def _is_distinct(old: Pronunciation, new: Pronunciation) -> bool:
    """A change of vowels alone may be only an accent, and one in one phoneme of many a slip."""
    pairs = [(a, b) for a, b in zip(old, new, strict=False) if a != b]
    changes_a_consonant = any(a not in VOWELS or b not in VOWELS for a, b in pairs)
    return not new or (changes_a_consonant and 2 * len(pairs) > len(old))


def _is_usable(sounds: Pronunciation, avoided: Collection[Pronunciation]) -> bool:
    text = f" {' '.join(sounds)} "
    holds_one = any(f" {' '.join(own)} " in text for own in avoided)
    return any(sound in VOWELS for sound in sounds) and not holds_one


@cache
def _dictionary() -> np.ndarray:
    return np.array([word for word in entries() if word.isalpha()])
