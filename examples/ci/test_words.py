"""Tests a ROM on recordings. Copy this folder, and put in your own ROM and recordings."""

from pathlib import Path

HERE = Path(__file__).parent
ROM = "commands"  # a shipped ROM; yours would be HERE / "words.rom"


def test_stop_is_heard(stapes_chip):
    chip = stapes_chip(ROM)
    assert chip.words(HERE / "recordings/stop/ljspeech_0.opus") == ["stop"]


def test_every_word_is_heard_and_little_else(stapes_chip):
    stapes_chip(ROM).check(
        HERE / "recordings",
        other=HERE / "other",
        min_accepted=0.75,
        min_word=0.5,
        max_false_accepts=0.25,
    )
