"""Has the generator say a vocabulary, and designs the chains of states that will be tuned on it."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from stapes.acoustic.units import in_context
from stapes.generator import scripts
from stapes.generator.durations import contexts
from stapes.generator.other_speech import Said, other_speech
from stapes.generator.speech import Generator, Speech
from stapes.progress import Progress
from stapes.toolchain.source import layout
from stapes.training.build import typed
from stapes.training.data.generated import GeneratedSpeech, segments_of
from stapes.training.data.segments import Segment
from stapes.vocabulary.lexicon import says_any
from stapes.vocabulary.pronounce import Pronounced, Reading

# A chain has one state for this many steps of its word, as that is typically given as a command.
_STEPS_A_STATE = 1.35
_FEWEST_STATES = 3
_MOST_READINGS = 4
_UTTERANCES = 4500  # in all
_FEWEST_UTTERANCES, _MOST_UTTERANCES = 120, 900  # of each reading
# The words are sampled nearer to the generator's mean than other speech is, since the rare sample
# that strays far no longer says its word.
_TEMPERATURE = 0.8
# Each state has an output unit in the ROM. Beyond this many, the network would have to be pruned
# by more than has been measured.
_MOST_STATES = 400
_VARIANTS = 3
_HELD_ONE_IN, HELD_REMARKS = 10, 300
_DONORS = 2000


@dataclass(frozen=True)
class Spelt:
    """One reading of a word or phrase, with the states of the base that its chain starts from."""

    word: str
    reading: Reading
    parts: tuple[tuple[int, ...], ...]  # a chain for each spoken word, with a pause allowed between


def spelt_readings(generator: Generator, pronounced: Mapping[str, Pronounced]) -> list[Spelt]:
    """The readings that differ in their words, such as "one oh one" and "a hundred and one"."""
    return [
        Spelt(word, reading, _parts(generator, reading))
        for word, own in pronounced.items()
        for reading in own.readings[:_MOST_READINGS]
    ]


def nesting(readings: Sequence[Spelt]) -> NDArray[np.bool_]:
    """Whether the phonemes of each reading occur in each other, as "lock" does in "unlock"."""
    texts = [
        [f" {' '.join(way)} " for way in Pronounced((own.reading,), (), {}).sounds]
        for own in readings
    ]
    found = [any(a in b for a in part for b in whole) for part in texts for whole in texts]
    return np.array(found, np.bool_).reshape(len(texts), len(texts))


def can_specialise(generator: Generator, pronounced: Mapping[str, Pronounced]) -> bool:
    """Whether there are words, and they are few and short enough to have units of their own."""
    readings = spelt_readings(generator, pronounced)
    return 0 < sum(len(part) for own in readings for part in own.parts) <= _MOST_STATES


def generate(
    generator: Generator,
    readings: Sequence[Spelt],
    pronounced: Mapping[str, Pronounced],
    random: np.random.Generator,
    progress: Progress,
) -> tuple[GeneratedSpeech, GeneratedSpeech]:
    """Return speech to train on, and other speech of the same kinds to hold out.

    It has each reading in many voices, as many near misses, and speech with none of the words.
    """
    other = other_speech(generator, progress)
    count = np.clip(_UTTERANCES // max(len(readings), 1), _FEWEST_UTTERANCES, _MOST_UTTERANCES)
    labels = np.tile(np.arange(len(readings)), count)
    avoided = {sounds for own in pronounced.values() for sounds in own.sounds}
    donors = scripts.donors(generator, _DONORS, random)
    wanted = [scripts.keyword(readings[label].reading, avoided, random) for label in labels]
    wanted += [scripts.near_miss(readings[n].reading, donors, avoided, random) for n in labels]
    with progress("generating the words", len(wanted)) as advance:
        said = generator.say(wanted, random, advance, _TEMPERATURE)

    def varied(spoken: Iterable[Speech], count: int, is_word: bool = True) -> list[list[Segment]]:
        return [segments_of(generator, speech, count, is_word, random) for speech in spoken]

    held = len(readings) * (count // _HELD_ONE_IN)
    remarks = without_words(other.remarks, pronounced)
    training = GeneratedSpeech(
        varied(said[held : len(labels)], _VARIANTS),
        labels[held:],
        varied(said[len(labels) + held :], _VARIANTS),
        varied(remarks[HELD_REMARKS:], _VARIANTS),
        varied(without_words(other.talk, pronounced), 2, False),
    )
    held_talk = varied(without_words(other.held_talk, pronounced), 1, False)
    held_remarks = varied(remarks[:HELD_REMARKS], 1)
    held_misses = varied(said[len(labels) :][:held], 1)
    return training, GeneratedSpeech(
        varied(said[:held], 1), labels[:held], held_misses, held_remarks, held_talk
    )


def without_words(spoken: Iterable[Said], pronounced: Mapping[str, Pronounced]) -> list[Speech]:
    """The utterances that say none of the words, nor anything that sounds the same."""
    texts = {" ".join(words) for own in pronounced.values() for words in own.spellings}
    return [said.speech for said in spoken if not says_any(said.text, texts)]


def _parts(generator: Generator, reading: Reading) -> tuple[tuple[int, ...], ...]:
    words = [ways[0] for ways in reading]
    frames = np.exp(contexts(words) @ generator.durations.weights)
    parts = []
    for word, own in zip(words, np.split(frames, np.cumsum([*map(len, words)])), strict=False):
        chain = np.array(in_context(word))
        count = round(own.sum() / layout.STEP_FRAMES / _STEPS_A_STATE)
        count = min(max(count, min(_FEWEST_STATES, len(word))), len(chain))
        # The states are spread evenly over the word's time, so a long phoneme gets more of them.
        ends = np.repeat(own, 2).cumsum()
        places = np.searchsorted(ends, (np.arange(count) + 0.5) / count * ends[-1])
        parts += [piece for (piece,) in typed.parts([tuple(chain[places].tolist())])]
    return tuple(parts)
