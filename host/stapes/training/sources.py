"""Decides which files are trained on as what. Opens none of them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from stapes.errors import StapesError
from stapes.sound.dataset import Clip, Dataset, scan, transcripts
from stapes.sound.files import require_sounds
from stapes.training.split import split_clips, split_others
from stapes.vocabulary.file import read_vocabulary
from stapes.vocabulary.lexicon import says_any
from stapes.vocabulary.names import name_problem, spelling
from stapes.vocabulary.sets import Vocabulary

MIN_CLIPS = 5
MAX_FILES = 200_000


@dataclass(frozen=True)
class Sources:
    vocabulary: Vocabulary
    clips: list[Clip]
    held_clips: list[Clip]
    strangers: int  # speakers in `held_clips`, if none of them is in `clips`; otherwise 0
    others: list[Path]
    held_others: list[Path]
    noise: list[Path]
    notes: list[str]


def choose(
    folders: Sequence[Path],
    words: Sequence[str] | Path = (),
    others: Sequence[Path] = (),
    noise: Sequence[Path] = (),
    seed: int = 0,
) -> Sources:
    """`words` is a list or a vocabulary file. The folders' other words are sounds to reject."""
    datasets = [_scan(folder) for folder in dict.fromkeys(folders)]
    vocabulary = _vocabulary(datasets, words)
    names = {spelling(word): word for word in vocabulary.words}
    found = [clip for dataset in datasets for clip in dataset.clips]
    clips = [replace(c, word=names[spelling(c.word)]) for c in found if spelling(c.word) in names]
    require_enough(vocabulary.words, clips)
    listed = frozenset().union(*(dataset.held_out for dataset in datasets))
    # Words whose speakers are unknown must not stop the others from being split by speaker.
    unknown = {clip.word for clip in clips if clip.speaker is None}
    kinds = [[c for c in clips if (c.word in unknown) == kind] for kind in (False, True)]
    splits = [split_clips(kind, listed, seed) for kind in kinds if kind]
    held = frozenset().union(*(split.held for split in splits))
    notes = [split.note for split in splits if split.note]
    if loose := sum(len(dataset.loose) for dataset in datasets):
        notes.append(f"Not used: {loose:,} files that are in no word's folder.")

    spare = {clip.word for clip in found if spelling(clip.word) not in names}
    spare = {word for word in spare if not says_any(word, vocabulary.words)}
    groups = [[clip.path for clip in found if clip.word in spare]]
    seen = {clip.path.resolve() for clip in found} if others else set()
    for place in others:
        fresh = {path.resolve(): path for path in _without(vocabulary.words, place, notes)}
        groups.append([path for real, path in fresh.items() if real not in seen])
        seen |= fresh.keys()
    sounds = [path for group in groups for path in group]
    backgrounds = [path for dataset in datasets for path in dataset.noise]
    backgrounds += [path for place in noise for path in require_sounds(place)]
    if (count := len(clips) + len(sounds) + len(backgrounds)) > MAX_FILES:
        raise StapesError(f"there are {count:,} recordings, and training takes {MAX_FILES:,}")
    aside = listed or split_others(groups[0], seed)
    aside = aside.union(*(split_others(group, seed) for group in groups[1:]))
    return Sources(
        vocabulary,
        [clip for clip in clips if clip not in held],
        [clip for clip in clips if clip in held],
        min(split.strangers for split in splits),
        [path for path in sounds if path not in aside],
        [path for path in sounds if path in aside],
        backgrounds,
        notes,
    )


def require_enough(words: Sequence[str], clips: Sequence[Clip]) -> None:
    counts = dict.fromkeys(words, 0)
    for clip in clips:
        counts[clip.word] += 1
    if few := [f'"{word}" has {count}' for word, count in counts.items() if count < MIN_CLIPS]:
        raise StapesError(
            f"too few usable clips: the folder {', '.join(few)}. Each word needs at least "
            f"{MIN_CLIPS}, and 20 or more are better. Record more, or leave it out with --words"
        )


def _scan(folder: Path) -> Dataset:
    if not (dataset := scan(folder)).clips:
        raise StapesError(
            f"{folder} has no recordings in folders: it needs a folder of sound files for each "
            f"word, such as {folder / 'yes'}"
        )
    return dataset


def _vocabulary(datasets: list[Dataset], words: Sequence[str] | Path) -> Vocabulary:
    recorded = {spelling(word): word for dataset in datasets for word in dataset.words}
    if isinstance(words, Path):
        return read_vocabulary(words, recorded.values())
    if missing := [word for word in words if spelling(word) not in recorded]:
        raise StapesError(f"--words names words with no folder of recordings: {', '.join(missing)}")
    names = [recorded[key] for key in dict.fromkeys(map(spelling, words)) or recorded]
    for name in names:
        if problem := name_problem(name):
            raise StapesError(f"the folder {problem}")
    return Vocabulary.of(names)


def _without(words: Sequence[str], place: Path, notes: list[str]) -> list[Path]:
    """The sound files in `place`, but for those whose transcripts hold one of the words."""
    texts = transcripts(place) if place.is_dir() else {}
    found = require_sounds(place)
    clean = [path for path in found if not says_any(texts.get(path, ""), words)]
    if dropped := len(found) - len(clean):
        notes.append(f"Not used: {dropped:,} files of {place} that say one of the words.")
    return clean
