"""The listing of the recordings that recipes may train on."""

from collections import defaultdict

import pytest

from recipes.corpus import SOURCES, Corpus, normalise
from stapes.errors import StapesError


@pytest.mark.parametrize(
    ("written", "spoken"),
    [
        ('"Well, it\u2019s Trotsky\'s well-known café."', "well it's trotsky's well known cafe"),
        ("He said \u2018stop\u2019 \u2013 get 'em!", "he said stop get 'em"),
        ("Room 21?", "room twenty one"),
    ],
)
def test_a_transcript_is_spelt_as_the_dictionary_spells_it(written, spoken):
    assert normalise(written) == spoken


def test_a_missing_part_is_named(tmp_path):
    with pytest.raises(StapesError, match=r"commands.train is missing"):
        Corpus(tmp_path).utterances()


def test_the_real_corpus_gives_only_training_speech_with_whole_speakers_held_out(corpus):
    utterances = Corpus(corpus).utterances()
    tops = {own.path.relative_to(corpus).parts[:2] for own in utterances}
    parts = {"commands", "others", "arabic", "takes", "reading", "connected", "learners"}
    assert tops == {(part, "train") for part in parts}
    sides = defaultdict(set)
    for own in utterances:
        sides[SOURCES[own.source].dataset, own.speaker].add(own.held_out)
    assert {len(own) for own in sides.values()} == {1}
    assert {own.source for own in utterances if own.held_out} == parts
