"""The whole recipe for the networks, on a few minutes of synthetic speech."""

# The imports follow the check for PyTorch.
# ruff: noqa: E402

import json
import shutil
from dataclasses import asdict, replace
from functools import wraps
from itertools import count, product

import numpy as np
import pytest

torch = pytest.importorskip("torch", reason="needs PyTorch: use `uv run --group recipes`")

from recipes.corpus import Corpus, is_held_out
from recipes.networks import build, pipeline, settings, train
from recipes.networks.calibrate import FITTED
from recipes.networks.features import load_features
from recipes.networks.growth import grown
from recipes.networks.sampler import Sampler
from recipes.networks.synthesise import Synthesis
from recipes.stages import Output, Stages
from recipes.voices import say, say_pinyin
from stapes.acoustic.checkpoint import load_checkpoint
from stapes.acoustic.tdnn import Pass
from stapes.frontend import features
from stapes.frontend.identity import identity
from stapes.rom import load
from stapes.rom.link import link
from stapes.rom.model import RSC164
from stapes.rom.runner import Runner
from stapes.sound import synthetic
from stapes.sound.files import RATE, wav_bytes
from stapes.toolchain.source import abi
from stapes.training.sources import choose
from stapes.training.train import train as train_rom

pytestmark = [
    pytest.mark.skipif(
        not (shutil.which("espeak-ng") and shutil.which("flite")),
        reason="needs espeak-ng and flite on the path",
    ),
    pytest.mark.xdist_group("recipe"),
]

WORDS = ["kettle", "banana", "morning", "window", "seven", "yellow", "fishing", "purple"]
WORDS += ["garden", "music", "chocolate", "umbrella"]
HELD_OUT = next(str(name) for name in count() if is_held_out("LibriSpeech", str(name)))


def small(training, steps):
    mix = training.mix
    pairs = {"word_pairs": min(mix.word_pairs, 2), "speaker_pairs": min(mix.speaker_pairs, 2)}
    return replace(training, steps=steps, mix=replace(mix, singles=16, **pairs))


FULL = settings.FULL
QUICK = replace(
    FULL,
    synthesis=Synthesis(
        ("slt",),
        0,
        phrases=6,
        quantities=2,
        other_numbers=1,
        tone_speakers=1,
        form_voices=("slt",),
        form_phrases=4,
        bank_numbers=1,
    ),
    synthetic_noises=2,
    flat_start_iterations=6,
    aligner=small(FULL.aligner, 80),
    unheard=small(FULL.unheard, 120),
    base=small(FULL.base, 12),
    large=small(FULL.large, 4),
    narrow=small(FULL.narrow, 4),
    teach=small(FULL.teach, 30),
    context_batches=4,
    speaker_batches=12,
    password_trials=2,
    calibration=replace(FULL.calibration, vocabularies=2, vocabulary_words=4, keywords=6),
)


def put(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)


def put_sound(path, samples):
    put(path, wav_bytes(np.pad(samples, RATE // 5)))


@pytest.fixture(scope="module")
def tiny(tmp_path_factory):
    top, random = tmp_path_factory.mktemp("tiny"), np.random.default_rng(0)
    corpus = Corpus(top / "corpus", top / "more")
    for part, speakers, sentences in (
        ("corpus/reading", ["a", "b", HELD_OUT], 10),
        ("corpus/connected", ["a"], 2),
        ("corpus/learners", ["b"], 2),
        ("more/books", ["c", HELD_OUT], 3),
        ("more/volunteers", ["a", "unknown"], 2),
    ):
        rows = ["path\ttext"]
        for speaker, number in product(speakers, range(sentences)):
            text = " ".join(random.permutation(WORDS)[:5]).capitalize() + "."
            put_sound(top / part / f"train/{speaker}/{number}.wav", say(text, "slt", random))
            rows.append(f"{speaker}/{number}.wav\t{text}")
        put(top / part / "train/transcripts.tsv", "\n".join(rows).encode())
    for (part, word), name, number in product(
        [("commands", "yes"), ("commands", "stop"), ("others", "house")], "ab", range(2)
    ):
        path = corpus.folder / part / f"train/{word}/{name}_{number}.wav"
        put_sound(path, say(word, "espeak", random))
    for word, speaker, number in product(
        ["ma1", "shi4", "dong1", "li3", "kai1"], (1, 2, 4, 13), range(4)
    ):
        path = corpus.folder / f"arabic/train/{word}/s{speaker:02}_{number}.wav"
        put_sound(path, say_pinyin(word, speaker, random))
    put_sound(corpus.folder / "takes/train/ni/t01_0.wav", say_pinyin("ni3", 0, random))
    for part in "noise", "household":
        put(corpus.folder / part / "train/0.wav", wav_bytes(synthetic.noise(random)))
    put(corpus.folder / "household/train/silent.wav", wav_bytes(np.zeros(RATE, np.int16)))
    # The recipe would stop at any of these, if it opened one.
    for forbidden in "phrases/train/alexa", "wake/dev/athena", "commands/dev/yes", "noise/dev":
        put(corpus.folder / forbidden / "a_0.wav", b"no network may hear this")
    put(corpus.more_speech / "untranscribed/train/unknown/0.wav", b"nor this")
    return corpus


@pytest.fixture(scope="module")
def work(tmp_path_factory):
    return tmp_path_factory.mktemp("work")


@pytest.fixture(scope="module")
def results(tiny, work):
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    yield pipeline.run(Stages(work), tiny, QUICK)
    torch.set_num_threads(threads)


def output(work, name):
    (folder,) = (work / name).iterdir()
    return Output(name, folder.name, folder)


def test_the_checkpoint_trains_a_rom_that_tells_its_words_apart(results):
    words = ["banana", "fishing", "kettle"]
    model = train_rom(
        choose(words=words), base=load_checkpoint(results.base), specialise=False
    ).model
    heard = []
    for word in words:
        runner = Runner(link(model))
        samples = np.pad(say(word, "slt", np.random.default_rng(1)), RATE)
        while len(samples):
            samples = samples[runner.enter(samples) :]
            if runner.arena[abi.A_EVENT]:
                heard.append(model.words[runner.arena[abi.A_BEST]].name)
    assert heard == words


def test_a_grown_network_begins_by_computing_what_the_smaller_one_did():
    small, random = load_checkpoint().network, np.random.default_rng(0)
    sound = np.hstack([say(word, "slt", random) for word in WORDS[:4]])
    inputs = features.inputs(features.log_energies(sound)[None]).transpose(1, 0, 2)
    large = Pass(FULL.large.shape, grown(small, FULL.large.shape, random), inputs).features
    before = Pass(small.shape, small.weights, inputs).features[-len(large) :]
    assert np.corrcoef(large.ravel(), before.ravel())[0, 1] > 0.9


def test_the_teach_rom_fits_the_budget_and_takes_passwords(results):
    model = load(results.teach_rom).model
    assert model.teaching.passwords == 8 and model.table_bytes > 8000
    assert len(link(model).image) + model.table_bytes <= RSC164.rom_bytes


def test_the_provenance_says_what_was_heard_and_which_thresholds_were_fitted(results):
    base, unheard = load_checkpoint(results.base), load_checkpoint(results.unheard_base)
    heard, fewer = ({*own.provenance["datasets"]} for own in (base, unheard))
    assert heard - fewer == {"commands"}
    assert fewer >= {"reading", "learners", "books", "volunteers"}
    assert [own["settings"]["steps"] for own in base.provenance["training"]] == [120, 12]
    record, thresholds = base.provenance["thresholds"], asdict(base.thresholds)
    assert record["fitted"] == list(FITTED)
    assert {name: thresholds[name] for name in record["given"]} == QUICK.calibration.given
    assert base.thresholds.tail_scale > 1 and base.thresholds.confidence_scale > 1


def test_alignment_finds_phonemes_of_a_natural_length(results, work):
    summary = json.loads((output(work, "3-align-c-realign") / "summary.json").read_text())
    reading = summary["reading"]
    assert (reading["aligned"], reading["unknown_share"]) == (30, 0)
    assert 70 < reading["mean_phoneme_ms"] < 130 and 0.1 < reading["silence_share"] < 0.25
    assert summary["volunteers"]["unknown_share"] == 0  # capitals and full stops hide no word
    assert 0.2 < summary["arabic"]["unknown_share"] < 0.8


def test_no_batch_holds_a_held_out_speaker(results, work):
    features = load_features(output(work, "2-features"))
    alignments = train.load_alignments(output(work, "3-align-c-realign"))
    drawn = Sampler(features, alignments, QUICK.teach.mix, 4).entries
    left_out = {own.entry.speaker for own in features.speech} - {own.speaker for own in drawn}
    arabic = {f"Arabic Speech Commands/{name}" for name in ("s04", "s13")}
    assert left_out == {f"LibriSpeech/{HELD_OUT}", *arabic}


def test_a_second_run_does_nothing_even_with_the_corpus_moved(results, tiny, work, tmp_path):
    moved = Corpus(shutil.copytree(tiny.folder, tmp_path / "moved"), tiny.more_speech)
    stages = Stages(work)
    assert pipeline.run(stages, moved, QUICK, jobs=2) == results
    assert stages.ran == []


def test_an_interrupted_training_resumes_to_the_same_weights(results, work, tmp_path, monkeypatch):
    draw, draws = Sampler.draw, count()

    def interrupted(sampler, random):
        if next(draws) == 15:
            raise KeyboardInterrupt
        return draw(sampler, random)

    monkeypatch.setattr(train, "SAVE_EVERY_STEPS", 5)
    monkeypatch.setattr(Sampler, "draw", interrupted)
    features, aligned = output(work, "2-features"), output(work, "3-align-c-realign")
    arguments = tmp_path, features, aligned, QUICK.base, output(work, "4-train-unheard"), "cpu"
    with pytest.raises(KeyboardInterrupt):
        train.train(*arguments)
    train.train(*arguments)
    # The second run draws two batches for each of the last seven steps, and eight typical ones.
    assert next(draws) == 16 + 14 + 8
    resumed = train.load_network(Output("", "", tmp_path))
    np.testing.assert_equal(
        resumed.weights, train.load_network(output(work, "4-train-base")).weights
    )


class DryStages(Stages):
    """Gives each stage its real key, and skips its work."""

    def run(self, name, function, /, **arguments):
        return super().run(name, wraps(function)(lambda *_, **__: None), **arguments)


def test_a_changed_input_reruns_only_the_stages_that_depend_on_it(tiny, tmp_path, monkeypatch):
    def rerun(corpus=tiny, **changes):
        stages = DryStages(tmp_path / "work", lambda _: None)
        pipeline.run(stages, corpus, replace(QUICK, **changes))
        return sorted(stages.ran)

    every = rerun()
    assert sorted({name[0] for name in every}) == list("123456")
    large = ["4-train-large", "5-export-large", "6-calibrate-large"]
    narrow = ["4-train-narrow", "5-export-narrow", "6-calibrate-narrow"]
    assert rerun(calibration=FULL.calibration) == [name for name in every if name > "6"]
    assert rerun(base=FULL.base) == sorted(
        ["4-train-base", "5-export-base", "6-calibrate-base", *large, *narrow]
    )
    assert rerun(large=FULL.large) == large
    assert rerun(narrow=FULL.narrow) == narrow
    assert rerun(teach=FULL.teach) == ["4-train-teach", "5-export-teach"]
    assert rerun(flat_start_iterations=1) == [name for name in every if name > "3"]

    edited = Corpus(shutil.copytree(tiny.folder, tmp_path / "edited"), tiny.more_speech)
    shutil.copy(edited.folder / "noise/train/0.wav", edited.folder / "household/train/0.wav")
    assert rerun(edited) == [name for name in every if name != "1-prepare-synthetic"]
    for name, value, first in (
        ("fingerprint", b"another engine", "5"),
        ("identity", identity()._replace(front_end=0), "3-align-b"),
        ("identity", identity()._replace(filterbank=0), "2"),
    ):
        with monkeypatch.context() as patch:
            patch.setattr(pipeline, name, lambda value=value: value)
            assert rerun() == [stage for stage in every if stage > first]


def test_the_shipped_files_are_replaced_only_when_asked(results, tiny, work, tmp_path, monkeypatch):
    monkeypatch.setattr(settings, "FULL", QUICK)
    made = {"BASE": results.base, "UNHEARD_BASE": results.unheard_base, "TEACH": results.teach_rom}
    made |= {"LARGE": results.large, "NARROW": results.narrow}
    for name in made:
        monkeypatch.setattr(build, name, tmp_path / name)
    command = [str(tiny.folder), f"--more-speech={tiny.more_speech}", f"--work={work}", "--jobs=1"]
    build.main(command)
    assert not any(tmp_path.iterdir())
    build.main([*command, "--install"])
    assert all((tmp_path / name).read_bytes() == own.read_bytes() for name, own in made.items())
