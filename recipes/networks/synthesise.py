"""Stage 1, prepare: synthetic speech, for the sounds that the corpus holds too few of."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from recipes.networks.manifest import Entry, write_manifest
from recipes.voices import say, say_pinyin
from stapes.forms.quantities import MONTH_NAMES
from stapes.forms.spoken import ANSWERS, COMMANDS, SWITCHES
from stapes.forms.values import NATO
from stapes.grammar import Grammar
from stapes.sound.files import RATE, Samples, wav_bytes
from stapes.sound.synthetic import number_bank, word_bank
from stapes.storage import write_whole
from stapes.vocabulary.numbers import cardinal, ordinal

Random = np.random.Generator

_BEFORE = ("to", "for", "and", "at", "in", "of", "is", "minutes", "hours", "hour")
_UNITS = (
    *("minutes", "seconds", "hours", "days", "degrees", "percent", "dollars", "grams", "meters"),
    *("miles", "more", "now", "please", "times", "steps", "and"),
)
_SYLLABLES = (
    *("ma", "ba", "da", "li", "shi", "yi", "wu", "xin", "tian", "mao", "hua", "dong", "lan", "ge"),
    *("zhu", "qing", "wen", "you", "kai", "guan", "deng", "mei", "si", "ji", "fang", "nu", "tou"),
)


@dataclass(frozen=True)
class Synthesis:
    """How much synthetic speech to make, and in which of the voices of `recipes.voices`."""

    voices: tuple[str, ...]
    bank_words: int | None  # None takes the whole of the shipped bank
    phrases: int  # of one to four words, from the transcripts
    quantities: int  # such as "for twelve minutes"
    other_numbers: int  # ordinals, times and strings of digits
    tone_speakers: int  # each of whom says 16 Mandarin words twice
    form_voices: tuple[str, ...]
    form_phrases: int
    bank_numbers: int | None  # these join the phrases for forms. None takes the whole bank.


def synthesise(folder: Path, transcripts: Sequence[str], settings: Synthesis) -> None:
    """Write a sound file for each utterance that does not have one yet, and then their manifest."""
    random = np.random.default_rng(0)
    sentences = [text.split() for text in transcripts]
    bank = word_bank() if settings.bank_words != 0 else {}
    # Each line has a source, a speaker, a text and a function that gives the sound.
    script: list[tuple[str, str | None, str, Callable[[Random], Samples]]] = [
        ("bank", None, word, lambda _, sound=sound: sound)
        for word, sound in list(bank.items())[: settings.bank_words]
    ]
    for source, texts, voices in (
        ("synthetic", _phrases(sentences, settings.phrases, random), settings.voices),
        ("numbers", _numbers(sentences, settings, random), (*settings.voices, "espeak")),
    ):
        for text in texts:
            voice = str(random.choice(voices))
            script.append((source, voice, text, partial(say, text, voice)))
    for speaker in range(settings.tone_speakers):
        for text in _tone_words(random):
            script += [("tones", str(speaker), text, partial(say_pinyin, text, speaker))] * 2
    for text in _form_phrases(sentences, settings.form_phrases, random):
        voice = str(random.choice(settings.form_voices))
        script.append(("forms", voice, text, partial(say, text, voice)))
    for text, sound in number_bank()[: settings.bank_numbers]:
        script.append(("forms", None, text, lambda _, sound=sound: sound))

    entries = []
    for number, (source, speaker, text, speak) in enumerate(script):
        entries.append(Entry(source, f"{source}-{number}.wav", speaker, text))
        if not (path := folder / entries[-1].file).exists():
            write_whole(path, wav_bytes(np.pad(speak(np.random.default_rng(number)), RATE // 10)))
    write_manifest(folder, entries)


def _phrases(sentences: Sequence[list[str]], count: int, random: Random) -> Iterator[str]:
    for _ in range(count):
        words = sentences[int(random.integers(len(sentences)))]
        start = random.integers(len(words))
        yield " ".join(words[start : start + random.integers(1, 5)])


def _numbers(sentences: Sequence[list[str]], settings: Synthesis, random: Random) -> Iterator[str]:
    """Books hold few numbers, and grammars many. Most of these follow one other word."""
    counted = Grammar(f"public <counted> = <0-99> ({' | '.join(_UNITS)});")
    others = Grammar("public <other> = <number> | <ordinal> | <time> | <pin4> | <0-99> <0-99>;")
    for grammar, count in (counted, settings.quantities), (others, settings.other_numbers):
        for sample in grammar.samples(count):
            words = sentences[int(random.integers(len(sentences)))]
            lead = [str(random.choice(_BEFORE if random.random() < 0.6 else words))]
            yield " ".join([*lead * (random.random() < 0.85), sample.words.lower()])


def _form_phrases(sentences: Sequence[list[str]], count: int, random: Random) -> Iterator[str]:
    """Any form has spellings, dates and commands. Words from the transcripts stand for labels."""
    characters = (*NATO, *map(cardinal, range(10)), *map(cardinal, range(10)))
    for kind in random.choice(4, count, p=(0.45, 0.15, 0.1, 0.3)):
        if kind == 0:
            yield " ".join(random.choice(characters, random.integers(2, 4)))
        elif kind == 1:
            day = ordinal(cardinal(int(random.integers(1, 32))))
            yield f"{random.choice(MONTH_NAMES)} {day}"
        elif kind == 2:
            yield str(random.choice((*COMMANDS, *SWITCHES, *ANSWERS))).lower()
        else:
            yield from _phrases(sentences, 1, random)


def _tone_words(random: Random) -> Iterator[str]:
    """Words in pinyin that differ only in their tones, as none of the corpus's do."""
    for first, second in random.choice(_SYLLABLES, (4, 2)):
        for tones in random.permutation(16)[:4]:
            yield f"{first}{1 + tones // 4} {second}{1 + tones % 4}"
