"""Decides which of a user's files test which word of a ROM."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from stapes.errors import StapesError
from stapes.names import spelling
from stapes.sound.dataset import Clip, scan, transcripts
from stapes.sound.files import find_sounds, require_sounds
from stapes.vocabulary.aloud import read_aloud


@dataclass(frozen=True)
class Selection:
    """The files to play, with `notes` on every choice that the user might not expect."""

    clips: list[Clip]
    others: list[Path]
    notes: list[str]


def select(
    words: Sequence[str], folder: Path, others: Sequence[Path] = (), spotting: bool = False
) -> Selection:
    """Sort the files in `folder` and `others` into clips of `words` and other sounds.

    It is an error if there are no clips, unless `spotting`. In that case, files beside the words'
    folders are treated as long recordings, whose labels may stand in for clips.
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
    return _selection(clips, sounds, others, notes)


def select_sentences(folder: Path, table: Path, others: Sequence[Path] = ()) -> Selection:
    """Select the files that `table` lists, by their paths from `folder`.

    Each clip's `word` is its transcript.
    """
    if not folder.is_dir():
        found = "is a file" if folder.exists() else "does not exist"
        raise StapesError(f"{folder} {found}: give a folder of recordings")
    texts = transcripts(folder, table)
    if not any(texts.values()):
        raise StapesError(
            f"{table} {'has no transcripts' if table.exists() else 'does not exist'}: a grammar is "
            "measured on a table with a line for each recording: its path, a tab, and what is said"
        )
    if missing := [str(path) for path in texts if not path.is_file()]:
        raise StapesError(
            f"{table} lists files that do not exist: {listed(missing, 5)}. "
            f"Write each path from {folder}"
        )
    clips, notes = [], []
    for path, text in texts.items():
        try:
            clips += [Clip(path, text, None)] if read_aloud(text)[0] else []
        except StapesError as error:
            raise StapesError(f"{table}, for {path}: {error}") from error
    if wordless := sorted(texts.keys() - {clip.path for clip in clips}):
        names = listed(path.name for path in wordless)
        notes.append(f"No words in the transcript, so counted as other sounds: {names}.")
    chosen = _selection(clips, wordless, others, notes)
    played = {path.resolve() for path in (*texts, *chosen.others)}
    if unlisted := [path.name for path in find_sounds(folder) if path.resolve() not in played]:
        chosen.notes.append(f"Not in {table.name}, so not played: {listed(unlisted)}.")
    return chosen


def _selection(
    clips: list[Clip], sounds: list[Path], others: Sequence[Path], notes: list[str]
) -> Selection:
    sounds = sounds + [path for other in others for path in require_sounds(other)]
    # A file counts once, however many of the arguments lead to it.
    labelled = {clip.path.resolve() for clip in clips}
    distinct = {path.resolve(): path for path in sounds}
    return Selection(clips, [distinct[real] for real in distinct if real not in labelled], notes)


def listed(names: Iterable[str], most: int = 20) -> str:
    """Join names with commas for a message, and only count those beyond the first `most`."""
    every = list(names)
    return ", ".join(every[:most]) + (f" and {len(every) - most:,} more" if every[most:] else "")
