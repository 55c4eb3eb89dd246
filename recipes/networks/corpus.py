"""Every recording that the pretrained networks learn from, as levels. Kept in the cache folder."""

import pickle
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from joblib import Parallel, delayed

from recipes.voices import TRAINING_VOICES, say, say_pinyin
from stapes.grammar import Grammar
from stapes.paths import cache_folder
from stapes.sound import synthetic
from stapes.sound.dataset import scan, transcripts
from stapes.sound.files import RATE, Samples, find_sounds, read
from stapes.storage import write_whole
from stapes.training.data.segments import Segment, noise_segments, voice_segments

ENGLISH_WORDS = ("commands", "others", "phrases")
FOREIGN_WORDS = ("arabic", "takes")
SENTENCES = ("reading", "connected")
PHRASES = ("synthetic", "numbers")
TONES = "tones"

_SYNTHETIC_PHRASES = 3000
_NUMBER_VOICES = (*TRAINING_VOICES, "espeak")
_BEFORE = ("to", "for", "and", "at", "in", "of", "is", "minutes", "hours", "hour")
_UNITS = (
    *("minutes", "seconds", "hours", "days", "degrees", "percent", "dollars", "grams", "meters"),
    *("miles", "more", "now", "please", "times", "steps", "and"),
)
_TONE_SPEAKERS = 40
_SYLLABLES = (
    *("ma", "ba", "da", "li", "shi", "yi", "wu", "xin", "tian", "mao", "hua", "dong", "lan", "ge"),
    *("zhu", "qing", "wen", "you", "kai", "guan", "deng", "mei", "si", "ji", "fang", "nu", "tou"),
)
_SYNTHETIC_NOISES = 250
_NOISE_SAMPLES = 5 * RATE


@dataclass(frozen=True)
class Recording:
    source: str  # a folder of the corpus, "bank", TONES or one of PHRASES
    speaker: str
    text: str
    takes: list[Segment]  # at each of SPEEDS


def gather(corpus: Path) -> tuple[list[Recording], list[list[Segment]]]:
    """The speech, and the noise."""
    kept = cache_folder() / "pretraining.pickle"
    if not kept.exists():
        jobs = (delayed(_recording)(*job, seed) for seed, job in enumerate(_jobs(corpus)))
        speech = list(Parallel(-1, max_nbytes=None)(jobs))
        write_whole(kept, pickle.dumps((speech, _noises(corpus))))
    return pickle.loads(kept.read_bytes())


def _jobs(corpus: Path) -> Iterator[tuple[str, str, str, Path | Samples | None]]:
    for source in (*ENGLISH_WORDS, *FOREIGN_WORDS):
        for clip in scan(corpus / source / "train").clips:
            yield source, clip.speaker or clip.path.stem, clip.word, clip.path
    for source in SENTENCES:
        for path, text in transcripts(corpus / source / "train").items():
            yield source, path.parent.name, text, path
    for word, sound in synthetic.word_bank().items():
        yield "bank", word, word, sound
    random = np.random.default_rng(0)
    sentences = [text.split() for text in transcripts(corpus / "reading" / "train").values()]
    for number in random.integers(len(sentences), size=_SYNTHETIC_PHRASES):
        start = random.integers(len(sentences[number]))
        text = " ".join(sentences[number][start : start + random.integers(1, 5)])
        yield "synthetic", str(random.choice(TRAINING_VOICES)), text, None
    for text in number_phrases(sentences, random):
        yield "numbers", str(random.choice(_NUMBER_VOICES)), text, None
    yield from tone_words(random)


def tone_words(random: np.random.Generator) -> Iterator[tuple[str, str, str, Samples]]:
    """Words that differ only in their tones, as none of the corpus's do. Each is said twice."""
    for speaker in range(_TONE_SPEAKERS):
        for first, second in random.choice(_SYLLABLES, (4, 2)):
            for responses in random.permutation(16)[:4]:
                text = f"{first}{1 + responses // 4} {second}{1 + responses % 4}"
                for _ in range(2):
                    yield TONES, str(speaker), text, say_pinyin(text, speaker, random)


def number_phrases(sentences: list[list[str]], random: np.random.Generator) -> Iterator[str]:
    """Books hold few numbers, and grammars many. Each follows a word or two from a book."""
    counted = Grammar(f"public <counted> = <0-99> ({' | '.join(_UNITS)});")
    others = Grammar("public <other> = <number> | <ordinal> | <time> | <pin4> | <0-99> <0-99>;")
    for grammar, count in (counted, 1000), (others, 400):
        for sample in grammar.samples(count):
            words = sentences[random.integers(len(sentences))]
            lead = [str(random.choice(_BEFORE)) if random.random() < 0.6 else random.choice(words)]
            yield " ".join([*lead * (random.random() < 0.85), sample.words.lower()])


def _recording(
    source: str, speaker: str, text: str, sound: Path | Samples | None, seed: int
) -> Recording:
    random = np.random.default_rng(seed)
    if isinstance(sound, Path):
        sound = read(sound)
    elif sound is None:
        sound = say(text, speaker, random)
    if source in ("bank", TONES, *PHRASES):
        sound = np.pad(sound, RATE // 10)
    # These teach what sets one voice apart from another, which harsh variants would drown.
    harm = 0.03 if source in (*FOREIGN_WORDS, TONES) else 0.1
    return Recording(
        source,
        speaker,
        text,
        voice_segments(sound, source not in (*SENTENCES, "numbers"), random, harm),
    )


def _noises(corpus: Path) -> list[list[Segment]]:
    random = np.random.default_rng(0)
    sounds = [synthetic.noise(random) for _ in range(_SYNTHETIC_NOISES)]
    for path in find_sounds(corpus / "noise" / "train"):
        samples = read(path)
        sounds += np.array_split(samples, max(len(samples) // _NOISE_SAMPLES, 1))
    return [noise_segments(sound, 2, random) for sound in sounds if sound.std() > 0.5]
