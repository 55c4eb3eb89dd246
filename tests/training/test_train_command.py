"""`stapes train` from end to end, on a small network so as to be quick."""

import contextlib
import io
import shutil

import numpy as np
import pytest

from stapes.chip.emulator import EmulatorChip
from stapes.chip.pc import PcChip
from stapes.cli.main import main
from stapes.paths import DATA
from stapes.report.evaluation import evaluate
from stapes.rom import load
from stapes.sound import synthetic
from stapes.sound.augment import vary
from stapes.sound.dataset import scan
from stapes.sound.files import find_sounds, read, wav_bytes
from stapes.training import reading, train

WORDS = {"halt": "stop", "größer": "happy", "zéro [b]": "zero"}
SMALL = ["--rom", "24000"]


@pytest.fixture(scope="module", autouse=True)
def less_synthetic_sound():
    bank = dict(list(synthetic.word_bank().items())[::7])
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(train, "word_bank", lambda: bank)
        patch.setattr(reading, "_SYNTHETIC_NOISES", 30)
        patch.setattr(reading, "_ENOUGH_TALK_FRAMES", 4000)
        yield


def record(folder, takes, seed):
    random = np.random.default_rng(seed)
    for name, word in WORDS.items():
        (folder / name).mkdir(parents=True)
        clips = [read(path) for path in find_sounds(DATA / "demo" / word)]
        for take in range(takes):
            (folder / name / f"{take}.wav").write_bytes(wav_bytes(vary(clips[take % 2], random)[0]))
    return folder


def run(*arguments):
    with contextlib.redirect_stdout(text := io.StringIO()), contextlib.redirect_stderr(text):
        return main(["train", *map(str, arguments)]), text.getvalue()


def test_a_few_clips_and_nothing_else_make_a_rom_that_hears_and_rejects(tmp_path):
    folder = record(tmp_path / "my words", 10, 0)
    (folder / "halt" / "broken.wav").write_bytes(b"RIFF" + bytes(50))
    (folder / "halt" / "silent.wav").write_bytes(wav_bytes(np.zeros(9000, np.int16)))
    status, text = run(folder, "-o", tmp_path / "a.rom", "--lessons", 500, *SMALL)
    assert status == 0
    for said in ("broken.wav", "silent.wav is silent", "training: 500 of 500", "zéro [b]"):
        assert said in text
    assert "Speakers are unknown" in text
    assert "nothing of strangers" in text

    others = find_sounds(DATA / "demo-other") + find_sounds(DATA / "demo" / "five")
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
        options = ["--vocabulary", tmp_path / "v.toml", "--lessons", 20, "--seed", seed, *SMALL]
        assert run(folder, "-o", tmp_path / "a.rom", *options)[0] == 0
        images.append((tmp_path / "a.rom").read_bytes())
    assert images[0] == images[1] != images[2]
    rom = load(tmp_path / "a.rom")
    assert (rom.words, rom.sets, rom.model.mode) == (("größer", "halt"), ("off", "on"), "spot")


@pytest.mark.parametrize(
    ("output", "options", "cause"),
    [
        ("a.rom", ["--ram", "200"], "bytes of RAM"),
        ("nowhere/a.rom", [], "not a folder that you can write to"),
        ("words", [], "is a folder"),
        ("words/halt/0.wav", [], "is not a ROM"),
    ],
)
def test_a_run_that_cannot_succeed_stops_before_it_reads_or_writes(
    tmp_path, monkeypatch, output, options, cause
):
    monkeypatch.delattr(reading, "stream")
    before = {path: path.read_bytes() for path in find_sounds(record(tmp_path / "words", 5, 0))}
    status, text = run(tmp_path / "words", "-o", tmp_path / output, *options)
    assert (status, cause in text) == (1, True)
    assert {path: path.read_bytes() for path in tmp_path.rglob("*.*")} == before


def test_real_speakers_train_a_rom_that_hears_strangers(corpus, tmp_path):
    for word in ("yes", "left", "zero"):
        (tmp_path / word).mkdir()
        for path in find_sounds(corpus / "commands/train" / word)[:150]:
            shutil.copy(path, tmp_path / word)
    status, text = run(tmp_path, "-o", tmp_path / "a.rom", "--lessons", 500, *SMALL)
    assert status == 0
    assert "people that training never heard" in text
    rom = load(tmp_path / "a.rom")
    clips = [clip for clip in scan(corpus / "commands/dev").clips if clip.word in rom.words]
    assert evaluate(PcChip(rom), clips).closed_set.rate > 0.9
