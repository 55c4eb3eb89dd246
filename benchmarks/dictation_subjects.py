"""Measures how much 5,000 words about a subject help with its terms, on synthetic speech."""

import re
import subprocess
from collections import Counter
from dataclasses import dataclass

import numpy as np

from benchmarks.dictation_scoring import Errors, Sentence, errors, heard
from benchmarks.tables import DOCS, rows
from recipes.voices import UNHEARD_VOICES, say
from stapes.dictation.beam import FOR_OWN_TEXT
from stapes.dictation.english import general_english
from stapes.dictation.mixing import with_text
from stapes.dictation.search import Search
from stapes.dictation.text import tokenised
from stapes.dictation.windows import Scorer
from stapes.sound.files import RATE, Samples
from stapes.storage import cached

WORDS = 5000
_MANUAL_COMMIT = "8a44fbf"  # the text is fixed, so that editing the docs does not move the figure
_NOT_MANUAL = ("figures", "dictation")
_SENTENCES = 60
_RARE_SCORE = np.log(1e-6)


@dataclass(frozen=True)
class Subject:
    text: str
    terms: set[str]
    sentences: list[str]  # not in the text, and each with a term

    def missed(self, said: Sentence, text: str) -> Errors:
        """Return how many of the terms that were said were not heard, and how many were said."""
        wanted = Counter(word for word in said.text.split() if word in self.terms)
        return Errors((wanted - Counter(text.lower().split())).total(), wanted.total())


def own_manual() -> str:
    def git(*arguments: str) -> str:
        return subprocess.check_output(["git", "-C", DOCS, *arguments], encoding="utf-8")

    names = sorted(git("ls-tree", "--name-only", _MANUAL_COMMIT).split())
    pages = (name for name in names if name.endswith(".md") and name[:-3] not in _NOT_MANUAL)
    return "\n\n".join(git("show", f"{_MANUAL_COMMIT}:./{name}") for name in pages)


def subject_of(manual: str) -> Subject:
    """Take random paragraphs of prose as the user's text, and test sentences from the others.

    A term is a word that the text has twice or more, and that is rare or unknown in general.
    """
    plain = re.sub(r"\[([^\]]*)\]\([^)]*\)|\*", r"\1", re.sub(r"(?s)```.*?```", "", manual))
    prose = [" ".join(own.split()) for own in plain.split("\n\n") if re.match(r"[A-Z][^|]*$", own)]
    paragraphs = [str(own) for own in np.random.default_rng(0).permutation(sorted(set(prose)))]
    count = int(np.searchsorted(np.cumsum([len(own.split()) for own in paragraphs]), WORDS))
    text, general = "\n\n".join(paragraphs[:count]), general_english()
    counted = tokenised([text])
    terms = {
        word.lower()
        for word, times in zip(counted.words, np.bincount(counted.tokens), strict=True)
        if times >= 2 and word.isalpha() and len(word) > 2
        if word.lower() not in general.ids
        or general.orders[0].scores[general.ids[word.lower()]] < _RARE_SCORE
    }
    sentences = [
        sentence
        for paragraph in paragraphs[count:]
        for sentence in re.split(r"(?<=\.) ", paragraph)
        if re.fullmatch(r"[A-Z][A-Za-z',]*( [A-Za-z',]+){4,20}\.", sentence)
        if sentence not in text and terms.intersection(words_of(sentence))
    ]
    return Subject(text, terms, list(dict.fromkeys(sentences))[:_SENTENCES])


def words_of(sentence: str) -> list[str]:
    return re.findall(r"[a-z']+", sentence.lower())


def spoken(sentence: str, voice: str) -> Samples:
    def synthesise() -> bytes:
        random = np.random.default_rng(list(sentence.encode()))
        return np.pad(say(sentence.rstrip("."), voice, random), RATE // 4).tobytes()

    return np.frombuffer(cached(".pcm", f"{voice} {sentence}".encode(), synthesise), np.int16)


def figures(model: Scorer) -> dict[str, object]:
    subject, general = subject_of(own_manual()), general_english()
    mixture = with_text(general, tokenised([subject.text]))
    searches = [
        Search(model.alphabet, general),
        Search(model.alphabet, mixture.model, weights=FOR_OWN_TEXT),
    ]
    found: dict[str, list[Errors]] = {}
    for voice in UNHEARD_VOICES:
        said = [
            Sentence(voice, " ".join(words_of(own)), spoken(own, voice))
            for own in subject.sentences
        ]
        texts = [heard(model, search, said) for search in searches]
        missed = [Errors.total(map(subject.missed, said, own)) for own in texts]
        found[voice] = [*missed, *(errors(said, own) for own in texts)]
    found["both"] = [Errors.total(own) for own in zip(*found.values(), strict=True)]
    table = {
        voice: [before.words, before.wrong, after.wrong, *(own.rate for own in overall)]
        for voice, (before, after, *overall) in found.items()
    }
    return {
        "subject_sentences": len(subject.sentences),
        "subject_weight": mixture.weight,
        "subject": rows(table),
    }
