"""Measures the README's lamp on reverberant synthetic speech, and its false switches."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from benchmarks import building
from benchmarks.commands import trials
from benchmarks.sounds import sounds, tight
from benchmarks.tables import rows
from recipes.speech import write_utterances
from recipes.voices import UNHEARD_VOICES
from stapes.paths import cache_folder
from stapes.report.metrics import Share
from stapes.rom import Rom
from stapes.sound.augment import reverberate, to_samples
from stapes.sound.files import RATE, Samples, read

COMMANDS = ("lights on", "lights off", "night light")
WAKE_WORD = "computer"
VOCABULARY = Path(__file__).parent.parent / "examples" / "lamp.toml"

_REPEATS = 30


def _said(words: Sequence[str]) -> dict[Path, Samples]:
    clips = write_utterances(cache_folder() / "unheard", words, UNHEARD_VOICES, _REPEATS)
    return {clip.path: read(clip.path) for clip in clips}


def _row(rom: Rom, clips: dict[Path, Samples], talk: dict[Path, Samples]) -> list[object]:
    random = np.random.default_rng(0)

    def in_room(clip: Samples) -> Samples:
        wave = np.pad(clip / 1, (0, RATE // 2))
        wave = reverberate(wave, random.uniform(0.3, 0.6), random.uniform(0, 10), random)
        return to_samples(wave + random.normal(0, wave.std() / 100, len(wave)), peak=8000)

    heard = [
        (trial.word, [word for word in trial.answers if word != WAKE_WORD])
        for trial in trials(rom, clips, in_room)
    ]
    false = [word for trial in trials(rom, talk, labelled=False) for word in trial.answers]
    return [
        Share.of(commands == [word] for word, commands in heard),
        Share.of(bool({*commands} - {word}) for word, commands in heard),
        sum(word != WAKE_WORD for word in false),
    ]


def table(corpus: Path) -> str:
    talk, clips, wakes = sounds(corpus / "reading" / "dev"), _said(COMMANDS), _said([WAKE_WORD])
    by_take = {path.name: tight(clip) for path, clip in wakes.items()}
    woken = {path: np.hstack([by_take[path.name], clip]) for path, clip in clips.items()}
    kinds = {
        "no wake word, `--quick`": (COMMANDS, False, clips),
        "no wake word": (COMMANDS, True, clips),
        f'after "{WAKE_WORD}"': (VOCABULARY, True, woken),
    }
    return rows(
        {
            name: _row(Rom("lamp", building.trained(words, specialise=own).model), said, talk)
            for name, (words, own, said) in kinds.items()
        }
    )
