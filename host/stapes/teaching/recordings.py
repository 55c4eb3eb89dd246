"""Teaches words and passwords to a ROM from sound files.

A take that a board would refuse is kept with a warning, as long as it has speech in it.
"""

from collections.abc import Callable, Iterable, Sequence
from itertools import chain, islice, zip_longest
from pathlib import Path

import numpy as np

from stapes.errors import StapesError
from stapes.names import spelling
from stapes.rom import Rom
from stapes.sound.dataset import Clip, scan
from stapes.sound.files import RATE, Samples, stream
from stapes.teaching.teacher import JudgedTake, RomTeacher
from stapes.toolchain.source import abi, portable

UTTERANCES = 3  # how many utterances it takes to enroll a password
_MAX_SECONDS = 60

Warn = Callable[[str], None]


def teach(rom: Rom, folder: Path, warn: Warn, word_set: str | None = None) -> Rom:
    """Return `rom` with the words of `folder` added. Each word has a subfolder of takes."""
    dataset = scan(folder)
    teacher = RomTeacher(rom)
    words: dict[str, list[Clip]] = {}
    for word, clips in dataset.words.items():
        if clips:
            names = (other for other in words if spelling(other) == spelling(word))
            words.setdefault(next(names, None) or teacher.name(word), []).extend(clips)
        else:
            warn(f'"{word}" has no sound files, and is left out')
    if not words:
        raise StapesError(
            f"{folder} has no takes: it needs a folder of sound files for each word, such as "
            f"{folder / 'lamp'}"
        )
    if dataset.loose:
        warn(f"files in no word's folder are left out, such as {dataset.loose[0]}")
    _check_room(rom, words)
    entries = len({*words, *(entry.name for entry in teacher.taught.entries)})
    share = max(min(portable("kept").MAX_TAKES, portable("taught").MAX_KEPT // entries), 1)
    heard = 0
    for name, clips in words.items():
        usable = (
            _learn(teacher, name, clip.path, word_set, warn) for clip in _interleave_speakers(clips)
        )
        heard += (count := len(list(islice(filter(None, usable), share))))
        if not count:
            warn(f'"{name}" has no take with speech in it, and is left out')
    if not heard:
        raise StapesError(f"no speech was heard in the files of {folder}")
    listed = [one for one in teacher.taught.listing() if one.name in words]
    if any(one.used < one.kept or len(words[one.name]) > share for one in listed):
        most = max(one.used for one in listed)
        warn(f"there are more takes than fit, so the words share the room: up to {most} each")
    return teacher.rom


def enroll(rom: Rom, typed: str, files: Sequence[Path], warn: Warn) -> Rom:
    """Return `rom` with the password of the person named `typed`, enrolled from `files`.

    Three files or more replace any password that the person had, and fewer are added to it.
    """
    teacher = RomTeacher(rom)
    name = teacher.name(typed)
    teacher.taught.check(name, True)
    most = portable("taught").MAX_UTTERANCES
    if len(files) > most:
        warn(f"a password keeps {most} utterances, so the first {most} of {len(files)} are used")
    known = teacher.taught.find(name)
    replacing = known and len(files) >= UTTERANCES
    if replacing:
        teacher.taught.forget([name])
    for path in files[:most]:
        take = teacher.hear(name, _read(path), password=True)
        if not take.energies:
            raise StapesError(f"no speech was heard in {path}, which is {take.doubt}")
        if known and not replacing and take.verdict == abi.TAKE_UNLIKE:
            raise StapesError(
                f'{path} is unlike the password of "{name}": '
                f"to change it, give {UTTERANCES} utterances"
            )
        _keep(teacher, name, path, take, None, warn, True)
    if (count := len(teacher.taught.find(name).takes)) < UTTERANCES:
        warn(f'"{name}" has {count} of the {UTTERANCES} different utterances that a password needs')
    return teacher.rom


def _learn(teacher: RomTeacher, name: str, path: Path, word_set: str | None, warn: Warn) -> bool:
    """Add the file at `path` as a take of `name`, and return whether it had speech in it."""
    take = teacher.hear(name, _read(path), word_set)
    if take.energies:
        _keep(teacher, name, path, take, word_set, warn, False)
    else:
        warn(f"no speech was heard in {path}, which is left out")
    return bool(take.energies)


def _keep(
    teacher: RomTeacher,
    name: str,
    path: Path,
    take: JudgedTake,
    word_set: str | None,
    warn: Warn,
    password: bool,
) -> None:
    if take.others:
        warn(
            f"{path} holds {take.others + 1} utterances with pauses between: the strongest is used"
        )
    if take.doubt:
        warn(f"{path} is kept, but is {take.doubt}")
    teacher.keep(name, take, word_set, password)


def _check_room(rom: Rom, names: Iterable[str]) -> None:
    taught = rom.taught()
    total = len({*names, *taught.table.words} - {*taught.header.words})
    if total > taught.header.most_words:
        raise StapesError(
            f"the store is full: {rom.name} holds {taught.header.most_words} taught words, and "
            f"these would make {total}. Teach fewer, or forget some with stapes taught"
        )


def _interleave_speakers(clips: list[Clip]) -> list[Clip]:
    """Interleave the clips by speaker, so that the first few include as many voices as possible."""
    own: dict[str | None, list[Clip]] = {}
    for clip in clips:
        own.setdefault(clip.speaker, []).append(clip)
    return list(filter(None, chain.from_iterable(zip_longest(*own.values()))))


def _read(path: Path) -> Samples:
    samples = np.concatenate([np.zeros(0, np.int16), *islice(stream(path), _MAX_SECONDS + 1)])
    if len(samples) > _MAX_SECONDS * RATE:
        raise StapesError(f"{path} lasts over {_MAX_SECONDS} s: give one utterance in each file")
    return samples
