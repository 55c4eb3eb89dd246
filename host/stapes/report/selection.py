"""Decides which of a user's files test which word of a ROM."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from stapes.errors import StapesError
from stapes.sound.dataset import Clip, scan
from stapes.sound.files import require_sounds
from stapes.vocabulary.names import spelling


@dataclass(frozen=True)
class Selection:
    """The files to play, with `notes` on every choice that the user might not expect."""

    clips: list[Clip]
    others: list[Path]
    notes: list[str]


def select(
    words: Sequence[str], folder: Path, others: Sequence[Path] = (), spotting: bool = False
) -> Selection:
    """Sort the files in `folder` and `others` for a ROM with these words. No clips is an error.

    When `spotting`, files beside the words' folders are long recordings, whose labels may stand
    for clips.
    """
    if not words:
        raise StapesError("the ROM knows no words: add some with stapes teach")
    dataset = scan(folder)
    notes = []
    found, sounds = dataset.clips, list(dataset.noise)
    if dataset.held_out:
        found, sounds = [clip for clip in found if clip.path in dataset.held_out], []
        notes.append("Only the clips in validation_list.txt and testing_list.txt are played.")

    spellings = {spelling(word): word for word in words}
    meant = {n: n if n in words else spellings.get(spelling(n)) for n in dataset.words}
    clips = [replace(clip, word=word) for clip in found if (word := meant[clip.word])]
    if spotting:
        sounds += dataset.loose
    elif not clips:
        raise StapesError(
            f"{folder} has no clips of the ROM's words ({listed(words)}): it needs a folder of "
            f"sound files for each word, such as {folder / words[0]}"
        )
    foreign = [clip for clip in found if not meant[clip.word]]
    if foreign:
        names = listed(dict.fromkeys(clip.word for clip in foreign))
        notes.append(f"Not words of the ROM, so counted as other sounds: {names}.")
    tested = {clip.word for clip in clips}
    if clips and (untested := [word for word in words if word not in tested]):
        notes.append(f"Not tested, for want of clips: {listed(untested)}.")
    if dataset.loose and not spotting:
        names = listed(path.name for path in dataset.loose)
        notes.append(f"Not in a word's folder, so not played as clips: {names}.")

    sounds += [clip.path for clip in foreign]
    sounds += [path for other in others for path in require_sounds(other)]
    # A file counts once, however many of the arguments lead to it.
    labelled = {clip.path.resolve() for clip in clips}
    distinct = {path.resolve(): path for path in sounds}
    return Selection(clips, [distinct[real] for real in distinct if real not in labelled], notes)


def listed(names: Iterable[str], most: int = 20) -> str:
    """Names for a sentence."""
    every = list(names)
    return ", ".join(every[:most]) + (f" and {len(every) - most:,} more" if every[most:] else "")
