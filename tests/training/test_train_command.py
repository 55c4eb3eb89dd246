"""`stapes train` from end to end, with few batches so as to be quick."""

import contextlib
import io
import re
import shutil

import numpy as np
import pytest

from benchmarks.sounds import CLEAR_WORDS
from stapes.acoustic.checkpoint import load_checkpoint
from stapes.chip.emulator import EmulatorChip
from stapes.chip.pc import PcChip
from stapes.cli.main import main
from stapes.frontend.features import log_energies
from stapes.paths import DATA
from stapes.report.evaluation import evaluate
from stapes.rom import load
from stapes.sound import synthetic
from stapes.sound.augment import vary
from stapes.sound.dataset import scan
from stapes.sound.files import find_sounds, read, wav_bytes
from stapes.training.build import initial_units, own_units
from stapes.training.data import reader
from stapes.vocabulary.pronounce import pronounce

WORDS = {"halt": "stop", "größer": "happy", "zéro [b]": "zero"}


@pytest.fixture(scope="module", autouse=True)
def less_synthetic_sound():
    bank = dict(list(synthetic.word_bank().items())[::7])
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(own_units, "word_bank", lambda: bank)
        patch.setattr(reader, "_SYNTHETIC_NOISES", 30)
        patch.setattr(reader, "_ENOUGH_TALK_FRAMES", 4000)
        yield


def record(folder, count, seed):
    random = np.random.default_rng(seed)
    for name, word in WORDS.items():
        (folder / name).mkdir(parents=True)
        clips = [read(path) for path in find_sounds(CLEAR_WORDS / word)]
        for number in range(count):
            (folder / name / f"{number}.wav").write_bytes(
                wav_bytes(vary(clips[number % 2], random)[0])
            )
    return folder


def run(*arguments):
    with contextlib.redirect_stdout(text := io.StringIO()), contextlib.redirect_stderr(text):
        return main(["train", "--quick", *map(str, arguments)]), text.getvalue()


def test_a_few_clips_and_nothing_else_make_a_rom_that_hears_and_rejects(tmp_path):
    folder = record(tmp_path / "my words", 10, 0)
    (folder / "halt" / "broken.wav").write_bytes(b"RIFF" + bytes(50))
    (folder / "halt" / "silent.wav").write_bytes(wav_bytes(np.zeros(9000, np.int16)))
    status, text = run(folder, "-o", tmp_path / "a.rom", "--lessons", 250)
    assert status == 0
    for said in ("broken.wav", "silent.wav is silent", "training: 250 of 250", "zéro [b]"):
        assert said in text
    assert "Speakers are unknown" in text
    assert "no accuracy is given" in text and "%" not in text
    assert "their sound alone, which is not their names': größer, halt" in text

    others = find_sounds(DATA / "demo-other") + find_sounds(CLEAR_WORDS / "five")
    with EmulatorChip(load(tmp_path / "a.rom")) as chip:
        result = evaluate(chip, scan(record(tmp_path / "again", 4, 1)).clips, others)
    assert result.accepted.count >= 10
    assert result.rejected.rate == 1


def test_the_same_seed_gives_the_same_bytes_and_a_vocabulary_file_gives_its_sets(tmp_path):
    folder = record(tmp_path / "words", 5, 0)
    (tmp_path / "v.toml").write_text(
        '[sets.off]\nwords = ["größer"]\nnext = "on"\n[sets.on]\nwords = ["halt"]\ntimeout = 3',
        encoding="utf-8",
    )
    images = []
    for seed in (1, 1, 2):
        options = ["--vocabulary", tmp_path / "v.toml", "--lessons", 20, "--seed", seed]
        assert run(folder, "-o", tmp_path / "a.rom", *options)[0] == 0
        images.append((tmp_path / "a.rom").read_bytes())
    assert images[0] == images[1] != images[2]
    rom = load(tmp_path / "a.rom")
    assert (rom.words, rom.sets, rom.model.mode) == (("größer", "halt"), ("off", "on"), "spot")


@pytest.mark.parametrize(
    ("output", "options", "cause"),
    [
        ("a.rom", ["--ram", "200"], "bytes of RAM"),
        ("nowhere/a.rom", [], "nowhere does not exist: make it first"),
        ("words", [], "is a folder"),
        ("words/halt/0.wav", [], "is not a ROM"),
    ],
)
def test_a_run_that_cannot_succeed_stops_before_it_reads_or_writes(
    tmp_path, monkeypatch, output, options, cause
):
    monkeypatch.delattr(reader, "stream")
    before = {path: path.read_bytes() for path in find_sounds(record(tmp_path / "words", 5, 0))}
    status, text = run(tmp_path / "words", "-o", tmp_path / output, *options)
    assert (status, cause in text) == (1, True)
    assert {path: path.read_bytes() for path in tmp_path.rglob("*.*")} == before


def test_real_speakers_train_a_rom_that_hears_strangers(corpus, tmp_path):
    for word in ("yes", "left", "zero"):
        (tmp_path / word).mkdir()
        for path in find_sounds(corpus / "commands/train" / word)[:150]:
            shutil.copy(path, tmp_path / word)
    status, text = run(tmp_path, "-o", tmp_path / "a.rom", "--lessons", 250)
    assert status == 0
    assert "people that this training never heard" in text
    rom = load(tmp_path / "a.rom")
    clips = [clip for clip in scan(corpus / "commands/dev").clips if clip.word in rom.words]
    assert evaluate(PcChip(rom), clips).closed_set.rate > 0.9


def heard(rom, *folders):
    chip = PcChip(load(rom))
    paths = [path for folder in folders for path in find_sounds(DATA / folder)]
    return [event.word for path in paths for event in chip.listen([read(path)])]


def test_typed_words_need_nothing_else_and_what_was_assumed_is_shown(tmp_path):
    status, text = run(
        "--words", "kettle,Good morning!,zorblat,no,go,1,000 watts", "-o", tmp_path / "a.rom"
    )
    assert status == 0
    for said in ('"zorblat" is in no dictionary', 'read as "one thousand watts"', '"go" and "no"'):
        assert said in " ".join(text.split())
    assert heard(tmp_path / "a.rom", "demo-other") == [None, "Good morning!", "kettle", None]
    assert load(tmp_path / "a.rom").model.teaching.words >= 4


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--words", "write,right"], "sound the same"),
        (["--words", "on/off"], "/"),
        (["--words", ", ".join(f"{n} {n}" for n in range(241))], "no ROM holds more"),
        ([], "nothing to learn"),
    ],
)
def test_words_that_cannot_be_typed_are_refused_by_name(tmp_path, arguments, cause):
    status, text = run(*arguments, "-o", tmp_path / "a.rom")
    assert (status, cause in " ".join(text.split()), list(tmp_path.iterdir())) == (1, True, [])


@pytest.mark.parametrize("option", ["--rom", "--ram"])
def test_the_budget_that_a_refusal_names_is_just_enough(tmp_path, option):
    typed = ["--words", "lights on,lights off", "-o", tmp_path / "a.rom", option]
    needed = int(re.search(rf"{option}\s+(\d+)", run(*typed, 200)[1])[1])
    assert (run(*typed, needed - 1)[0], run(*typed, needed)[0]) == (1, 0)
    EmulatorChip(load(tmp_path / "a.rom"))


def test_recorded_and_typed_words_share_a_rom_and_one_long_file_is_many_utterances(tmp_path):
    (folder := tmp_path / "words" / "灯").mkdir(parents=True)
    clips = [read(path) for path in find_sounds(CLEAR_WORDS / "happy")]
    (folder / "all.wav").write_bytes(wav_bytes(np.concatenate(clips * 3)))
    options = ["--words", "灯,kettle", "--lessons", 100, "--rom", 56000]
    assert run(folder.parent, *options, "-o", tmp_path / "a.rom")[0] == 0
    words = filter(None, heard(tmp_path / "a.rom", CLEAR_WORDS / "happy", "demo-other"))
    assert list(words) == ["灯", "灯", "kettle"]
    assert load(tmp_path / "a.rom").rom_bytes <= 56000


def test_a_folders_name_is_its_sound_only_if_the_recordings_fit_it():
    base = load_checkpoint()
    sounds = [log_energies(read(path)) for path in find_sounds(CLEAR_WORDS / "zero")]
    names = {name: pronounce(name) for name in ("zero", "stop")}
    starts = initial_units.starts(base, dict.fromkeys(names, sounds), names)
    assert starts["zero"].spelt and not starts["stop"].spelt


def test_transcripts_adapt_the_network_with_no_alignment_given(tmp_path):
    # The transcripts call every "cat" a "five", which only learning from them can bring about.
    cats = [read(path) for path in find_sounds(CLEAR_WORDS / "cat")]
    one = read(find_sounds(CLEAR_WORDS / "one")[0])
    for number, cat in enumerate(cats):
        (tmp_path / f"{number}.wav").write_bytes(wav_bytes(np.concatenate([one, cat])))
    (tmp_path / "transcripts.tsv").write_text("0.wav\tOne, five.\n1.wav\t1 5\n")
    assert run("--words", "five,cat", "-o", tmp_path / "a.rom")[0] == 0
    assert run(tmp_path, "--words", "five,cat", "-o", tmp_path / "b.rom")[0] == 0
    assert heard(tmp_path / "a.rom", CLEAR_WORDS / "cat") == ["cat"] * 2
    assert heard(tmp_path / "b.rom", CLEAR_WORDS / "cat") == ["five"] * 2
