"""Measures dictation's word errors on reading/dev."""

from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path

import numpy as np

from benchmarks import dictation_peers, dictation_subjects, dictation_voices
from benchmarks.dictation_scoring import HARD, Errors, Sentence, errors, heard, sentences_of
from benchmarks.tables import rows
from stapes.dictation import DEFAULT_MODEL
from stapes.dictation.acoustic import AcousticModel
from stapes.dictation.alphabet import Scores
from stapes.dictation.editing import COMMANDS
from stapes.dictation.endpoints import Endpointer
from stapes.dictation.english import general_english
from stapes.dictation.hub import model_folder
from stapes.dictation.phrases import Phrase, transcribe
from stapes.dictation.search import Search
from stapes.dictation.trigram import MARKS, word_list
from stapes.dictation.windows import Scorer
from stapes.sound.files import RATE, Samples

_SIZES = (1000, 3000, 6500)
_PEER_EVERY = 6
_JOINED_EVERY = 12


class Remembering:
    """An acoustic model that scores each sound only once, however many searches use it."""

    def __init__(self, model: Scorer) -> None:
        self.alphabet = model.alphabet
        self._scores = cache(lambda sound: model.scores(np.frombuffer(sound, np.int16)))

    def scores(self, samples: Samples) -> Scores:
        return self._scores(samples.tobytes())


def with_and_without(model: Scorer, sentences: Sequence[Sentence]) -> dict[str, object]:
    searches = [Search(model.alphabet, own) for own in (None, general_english())]
    groups = {
        "the ten ordinary speakers": [own for own in sentences if own.speaker not in HARD],
        "the three hard speakers": [own for own in sentences if own.speaker in HARD],
    }
    found = {
        name: [errors(group, heard(model, search, group)) for search in searches]
        for name, group in groups.items()
    }
    found["all"] = [Errors.total(own) for own in zip(*found.values(), strict=True)]
    commanding = Search(model.alphabet, general_english(), COMMANDS)
    words = [
        word.text
        for own in sentences
        for phrase in transcribe(model, commanding, [own.samples])
        for word in phrase
        if word.text not in COMMANDS or word.text not in own.text
    ]
    return {
        "sentences": len(sentences),
        "general": rows(
            {
                name: [plain.words, plain.rate, own.rate, own.fewer_than(plain)]
                for name, (plain, own) in found.items()
            }
        ),
        "false_commands": sum(word in COMMANDS for word in words),
    }


def small_lexicons(model: Scorer, sentences: Sequence[Sentence]) -> dict[str, object]:
    table = {}
    for size in _SIZES:
        trigram = general_english().commonest(size)
        within = [
            own
            for own in sentences
            if own.speaker not in HARD and trigram.ids.keys() >= set(own.text.split())
        ]
        languages = trigram, word_list(trigram.words[len(MARKS) :]), None
        found = [
            errors(within, heard(model, Search(model.alphabet, own), within)) for own in languages
        ]
        table[f"{size:,}"] = [len(within), found[0].words, *(1 - own.rate for own in found)]
    return {"lexicons": rows(table)}


def joined(model: Scorer, sentences: Sequence[Sentence]) -> dict[str, object]:
    """Compare sentences in files of their own with the same ones as a recording and as a stream."""
    search, some = Search(model.alphabet, general_english()), sentences[::_JOINED_EVERY]
    sound = np.concatenate([own.samples for own in some])
    blocks = np.split(sound, range(RATE, len(sound), RATE))
    whole = [Sentence("", " ".join(own.text for own in some), sound)]

    def wrong(phrases: Iterable[Phrase]) -> Errors:
        return errors(whole, [" ".join(word.text for phrase in phrases for word in phrase)])

    stream = Endpointer(model, search)
    live = [phrase for block in blocks for phrase in stream.add(block)] + [*stream.finish()]
    return {
        "joined_minutes": len(sound) / RATE / 60,
        "apart": errors(some, heard(model, search, some)),
        "together": wrong(transcribe(model, search, blocks)),
        "live": wrong(live),
    }


def peers(model: Scorer, sentences: Sequence[Sentence]) -> dict[str, object]:
    some = sentences[::_PEER_EVERY]
    texts = {
        "Stapes": heard(model, Search(model.alphabet, general_english()), some),
        "whisper-base": dictation_peers.by_whisper(some),
        "PocketSphinx": dictation_peers.by_sphinx(some),
    }
    return {"peer_sentences": len(some), "peers": dictation_peers.table(some, texts)}


def figures(corpus: Path) -> dict[str, object]:
    sentences = sentences_of(corpus / "reading" / "dev")
    network = AcousticModel(model_folder(DEFAULT_MODEL))
    model = Remembering(network)
    found = dictation_peers.perplexities(sentences) | dictation_subjects.figures(model)
    for part in (with_and_without, small_lexicons, joined, peers):
        found |= part(model, sentences)
    return found | dictation_voices.figures(network, model, sentences)
