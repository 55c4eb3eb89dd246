"""Training on generated speech, with less of it than users get."""

import re
import shutil
from dataclasses import replace

import numpy as np
import pytest

from benchmarks.commands import trials
from benchmarks.sounds import CLEAR_WORDS, sounds
from benchmarks.spotting import hear
from recipes.networks.build import UNHEARD_BASE
from stapes.acoustic.checkpoint import load_checkpoint
from stapes.cli.main import main
from stapes.generator import scripts
from stapes.generator.speech import load_generator
from stapes.grammar import Grammar
from stapes.report import metrics
from stapes.rom import Rom, load
from stapes.rom.link import link
from stapes.rom.model import Word
from stapes.sound import synthetic
from stapes.sound.dataset import scan
from stapes.sound.files import wav_bytes
from stapes.training.build import generated_words, shared_units
from stapes.training.build.assemble import Draft
from stapes.training.build.forecast import CORRECTIONS, forecast, no_looser, with_spot_thresholds
from stapes.training.data.word_batches import WordBatch
from stapes.training.finetune.word_loss import word_gradients
from stapes.training.sources import choose
from stapes.training.train import train
from stapes.vocabulary.pronounce import pronounce
from stapes.vocabulary.sets import Vocabulary

pytestmark = [pytest.mark.xdist_group("specialising"), pytest.mark.usefixtures("less_speech")]

WORDS = ["happy", "stop", "zero"]


@pytest.fixture(scope="module")
def trained(less_speech):
    sources = choose(words=WORDS)
    return train(sources, batches=80), sources.vocabulary


def clear(words):
    return {path: clip for word in words for path, clip in sounds(CLEAR_WORDS / word).items()}


def test_a_specialised_rom_fits_and_hears_its_words_and_no_others(trained):
    rom = Rom("made", trained[0].model)
    assert rom.rom_bytes <= 65_536 and rom.arena_bytes <= 384 and rom.model.teaching
    assert metrics.accepted(trials(rom, clear(WORDS))).rate == 1
    others = trials(rom, clear(["yes", "left", "bed", "one", "five"]), labelled=False)
    assert metrics.rejected(others).rate >= 0.9


def test_the_same_seed_gives_the_same_rom():
    one, other = (train(choose(words=["stop"]), batches=3).model for _ in range(2))
    assert link(one).image == link(other).image


def test_fewer_false_alarms_cost_a_higher_threshold_and_more_misses(trained):
    (result, vocabulary), found = trained, []
    for rate in (10, 0.01):
        wanted = replace(vocabulary, alarms_per_hour=rate)
        model = with_spot_thresholds(replace(result.model, mode="spot"), wanted, (), result.trials)
        found.append((model.words[0].spot_threshold, forecast(model, wanted, result.trials)))
    (low, loose), (high, strict) = found
    assert high > low and strict.missed > loose.missed
    assert (loose.false, strict.false) == pytest.approx((30, 0.03))


def test_only_a_recorded_word_has_its_threshold_moved_for_its_recordings(trained):
    result, vocabulary = trained
    model = with_spot_thresholds(result.model, vocabulary, {"stop"}, result.trials)
    pairs = zip(model.words, result.model.words, strict=True)
    rises = [one.spot_threshold - other.spot_threshold for one, other in pairs]
    assert rises[::2] == [0, 0] and rises[1] == pytest.approx(CORRECTIONS.recorded, abs=1)
    assert rises[1]


@pytest.mark.parametrize(
    ("mode", "statement"),
    [
        ("word", r"about \d+% of words to be missed, and about \d+% of other short remarks"),
        ("spot", r"about \d+% of keywords to be missed, and about 0.6 false alarms"),
    ],
)
def test_typed_recorded_and_foreign_words_train_together(tmp_path, capsys, mode, statement):
    for folder, word in (("stop", "stop"), ("快乐", "happy")):
        (tmp_path / folder).mkdir()
        for number, path in enumerate(2 * sorted((CLEAR_WORDS / word).iterdir())):
            shutil.copy(path, tmp_path / folder / f"{number}{path.suffix}")
    rom = tmp_path / "made.rom"
    options = ["--words", "zero,stop,快乐", "--mode", mode, "--lessons", "40", "-o", str(rom)]
    assert main(["train", str(tmp_path), *options]) == 0
    assert re.search(statement, " ".join(capsys.readouterr().out.split()))
    heard = trials(load(rom), clear(["zero", "stop", "happy"]))
    best = [max(trial.events, key=lambda event: event.confidence).best for trial in heard]
    assert best == ["zero"] * 2 + ["stop"] * 2 + ["快乐"] * 2


def test_words_are_found_inside_others_by_their_sounds():
    words = ["lock", "unlock", "two", "too", "lock the door"]
    pronounced = {word: pronounce(word) for word in words}
    inside = generated_words.nesting(generated_words.spelt_readings(load_generator(), pronounced))
    pairs = {(words[a], words[b]) for a, b in np.argwhere(inside) if a != b}
    assert pairs == {("lock", "unlock"), ("lock", "lock the door"), ("two", "too"), ("too", "two")}


def test_a_word_is_not_punished_for_being_part_of_the_right_one_or_sounding_the_same():
    scores = np.ones((8, 1, 7), np.float32)
    batch = WordBatch(
        None, np.array([0]), np.ones((8, 1), bool), np.array([[0, 8]]), None, np.zeros(1, bool)
    )

    def push(inside):
        gradients, _ = word_gradients(scores, [[1, 2, 3], [4, 5]], batch, slice(1, None), 0, inside)
        return gradients[..., 4:6].sum()

    unrelated, part = push(np.eye(2, dtype=bool)), push(np.tri(2, dtype=bool))
    assert unrelated > part > 0 == push(np.ones((2, 2), bool))


def test_a_recording_teaches_nothing_to_a_word_that_has_none():
    scores, windows = np.ones((8, 2, 7), np.float32), np.array([[0, 8]] * 2)
    recorded = np.array([True, False])
    batch = WordBatch(None, np.array([0, 0]), np.ones((8, 2), bool), windows, None, recorded)
    chains = [[1, 2, 3], [4, 5]]
    gradients, _ = word_gradients(scores, chains, batch, slice(1, None), unrecorded=[1])
    from_recording, from_generated = gradients[..., 4:6].sum((0, 2))
    assert from_recording == 0 < from_generated


def test_an_accent_changes_neither_a_short_word_nor_one_word_into_another():
    random, words = np.random.default_rng(0), [pronounce(w) for w in ("bed", "fill it", "feel it")]
    avoided = {sounds for word in words for sounds in word.sounds}
    short, longer = (
        {
            sum((way for group in script.groups for way in group), ())
            for script in (scripts.keyword(word.readings[0], avoided, random) for _ in range(300))
        }
        for word in words[:2]
    )
    assert short == words[0].sounds
    assert longer > words[1].sounds and not longer & words[2].sounds


def is_pretrained(model):
    pairs = zip(model.blocks, load_checkpoint().model.blocks, strict=True)
    return all(np.array_equal(own.hidden, pretrained.hidden) for own, pretrained in pairs)


def test_words_too_many_for_units_of_their_own_are_specialised_on_shared_ones(monkeypatch):
    monkeypatch.setattr(generated_words, "_MOST_STATES", 10)
    model = train(choose(words=WORDS), batches=40).model
    assert not is_pretrained(model)
    assert metrics.accepted(trials(Rom("made", model), clear(WORDS))).rate == 1


def test_a_threshold_rises_by_as_much_as_other_speech_has_gained(trained):
    draft = train(choose(words=WORDS), specialise=False).model
    bias = draft.unit_bias.copy()
    bias[1:] += 2 << draft.score_shift
    keener = replace(draft, unit_bias=bias)
    assert no_looser(draft, keener, WORDS, trained[0].trials).words == draft.words
    raised = no_looser(keener, draft, ["stop"], trained[0].trials)
    rises = [a.threshold - b.threshold for a, b in zip(raised.words, draft.words, strict=True)]
    assert rises[::2] == [0, 0] and rises[1] >= 8


def test_noise_is_mixed_with_generated_speech_and_a_draft_says_that_it_is_not(tmp_path):
    (tmp_path / "fan.wav").write_bytes(wav_bytes(synthetic.noise(np.random.default_rng(0))))
    sources, warnings = choose(words=["stop"], noise=[tmp_path]), []
    noisy = train(sources, batches=3, warn=warnings.append).model
    assert link(noisy).image != link(train(choose(words=["stop"]), batches=3).model).image
    assert not warnings
    train(sources, warn=warnings.append, specialise=False)
    assert warnings == ["the noise is not used, since there is no speech to mix it with"]


def test_a_grammar_is_specialised_on_its_sentences():
    sources = choose(words=Vocabulary.of_grammar("digits", "sentence"))
    result = train(sources, batches=60)
    assert not is_pretrained(result.model)
    assert is_pretrained(train(sources, specialise=False).model)
    digits = ["zero", "one", "five", "eight"]
    assert metrics.accepted(trials(Rom("made", result.model), clear(digits))).rate >= 0.75
    assert forecast(result.model, sources.vocabulary, result.trials).missed < 0.5


def test_a_wake_word_and_a_grammar_are_specialised_together(tmp_path):
    text = '[sets.asleep]\nwords = ["happy"]\nnext = "code"\n'
    text += '[sets.code]\ngrammar = "digits"\nnext = "asleep"\ntimeout = 4\n'
    (tmp_path / "words.toml").write_text(text, encoding="utf-8")
    model = train(choose(words=tmp_path / "words.toml"), batches=80).model
    wake, digit = (next(iter(clear([word]).values())) for word in ("happy", "five"))
    assert [event.word for event in hear(Rom("made", model), np.hstack([wake, digit]), 10)] == [
        "happy",
        "five",
    ]


@pytest.mark.parametrize(
    ("rule", "is_stricter"),
    [("lights (on | off)", True), ("<yes_no>", False), ("go to <0-999> now", False)],
)
def test_only_a_small_grammar_of_phrases_gets_a_stricter_limit(tmp_path, rule, is_stricter):
    (path := tmp_path / "a.jsgf").write_text(f"public <a> = {rule};")
    sources = choose(words=Vocabulary.of_grammar(str(path), "sentence"))
    draft = Draft(
        sources.vocabulary, sources.grammars, [Word("sentence", 0, 0, 9, 46)], [], 5, None
    )
    (word,) = shared_units.with_stricter_parts(draft, sources).words
    assert (word.worst_part < 46) == is_stricter


def test_every_sentence_that_is_generated_has_words():
    sentences = shared_units.sentences_of(Grammar("public <a> = [lights] [on | off];"))
    assert sorted(map(len, sentences)) == [1, 1, 1, 2, 2]


def test_people_are_heard_better_than_by_the_draft(corpus):
    words, dev = scan(corpus / "commands" / "dev").words, sounds(corpus / "commands" / "dev")
    base = load_checkpoint(UNHEARD_BASE)
    draft, specialised = (
        metrics.closed_set(trials(Rom("made", result.model), dev)).rate
        for specialise in (False, True)
        for result in [train(choose(words=[*words]), batches=500, base=base, specialise=specialise)]
    )
    assert specialised >= draft + 0.01
