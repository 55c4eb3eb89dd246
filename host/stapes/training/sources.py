"""Decides which words are typed, and what part each file plays in training.

It works from file names and transcripts alone, and decodes no sound.
"""

import difflib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from stapes.errors import StapesError
from stapes.grammar import Grammar, read_grammars
from stapes.names import name_problem, spelling
from stapes.sound.dataset import Clip, Dataset, scan, transcripts
from stapes.sound.files import require_sounds
from stapes.training.data.split import split_clips, split_others
from stapes.vocabulary.file import read_vocabulary
from stapes.vocabulary.lexicon import says_any
from stapes.vocabulary.pronounce import Pronounced, pronounce
from stapes.vocabulary.sets import Vocabulary

MIN_UTTERANCES = 3
MAX_FILES = 200_000


@dataclass(frozen=True)
class Sources:
    """The vocabulary and the files of one training run.

    Fields that start with `held_` are held out of training, to set thresholds and to measure on.
    `others` are sounds to reject, and `notes` tell the user about the choices that were made.
    """

    vocabulary: Vocabulary
    pronounced: dict[str, Pronounced]  # the words whose spelling gives a pronunciation
    grammars: dict[str, Grammar]
    clips: list[Clip]
    held_clips: list[Clip]
    strangers: int  # known speakers in `held_clips`, if none of them is in `clips`; otherwise 0
    sentences: dict[Path, str]  # recordings with transcripts
    others: list[Path]
    held_others: list[Path]
    noise: list[Path]
    notes: list[str]


def choose(
    folders: Sequence[Path] = (),
    words: Sequence[str] | Path | Vocabulary = (),
    others: Sequence[Path] = (),
    noise: Sequence[Path] = (),
    seed: int = 0,
    grammars: dict[str, Grammar] | None = None,
) -> Sources:
    """Sort the user's folders into training data and held-out data.

    `words` may be a list or a vocabulary file. Recordings of the folders' other words become sounds
    to reject. A folder with transcripts is read as sentences, unless `words` is empty. The
    vocabulary's grammars are read from their files, unless `grammars` has them already.
    """
    if not (folders or words):
        raise StapesError('there is nothing to learn: give --words "a,b c", or a folder')
    texts = {folder: transcripts(folder) if words and folder.is_dir() else {} for folder in folders}
    sentences = {path: text for own in texts.values() for path, text in own.items()}
    datasets = [_scan(folder) for folder, own in texts.items() if not own]
    vocabulary = _vocabulary(datasets, words)
    names = {spelling(word): word for word in vocabulary.words if word not in vocabulary.grammars}
    found = [clip for dataset in datasets for clip in dataset.clips]
    clips = [replace(c, word=names[spelling(c.word)]) for c in found if spelling(c.word) in names]
    spare = {clip.word for clip in found if spelling(clip.word) not in names}
    recorded = {clip.word for clip in clips}
    pronounced = _pronounced(vocabulary, recorded)
    notes = [_unrecorded(w, spare) for w in names.values() if datasets and w not in recorded]

    listed = frozenset().union(*(dataset.held_out for dataset in datasets))
    # Words whose speakers are unknown must not stop the others from being split by speaker.
    unknown = {clip.word for clip in clips if clip.speaker is None}
    kinds = [[c for c in clips if (c.word in unknown) == kind] for kind in (False, True)]
    splits = [split_clips(kind, listed, seed) for kind in kinds if kind]
    held = frozenset().union(*(split.held for split in splits))
    notes += [split.note for split in splits if split.note]
    if loose := sum(len(dataset.loose) for dataset in datasets):
        notes.append(f"Not used: {loose:,} files that are in no word's folder.")

    spare = {word for word in spare if not says_any(word, vocabulary.words)}
    groups = [[clip.path for clip in found if clip.word in spare]]
    seen = {clip.path.resolve() for clip in found} if others else set()
    for place in others:
        fresh = {path.resolve(): path for path in _without(vocabulary.words, place, notes)}
        groups.append([path for real, path in fresh.items() if real not in seen])
        seen |= fresh.keys()
    sounds = [path for group in (groups if clips else groups[1:]) for path in group]
    backgrounds = [path for dataset in datasets for path in dataset.noise]
    backgrounds += [path for place in noise for path in require_sounds(place)]
    if (count := len(clips) + len(sentences) + len(sounds) + len(backgrounds)) > MAX_FILES:
        raise StapesError(f"there are {count:,} recordings, and training takes {MAX_FILES:,}")
    aside = listed or split_others(groups[0], seed)
    aside = aside.union(*(split_others(group, seed) for group in groups[1:]))
    if not (clips or sentences):
        aside = set(sounds)
    return Sources(
        vocabulary,
        pronounced,
        grammars or read_grammars(vocabulary),
        [clip for clip in clips if clip not in held],
        [clip for clip in clips if clip in held],
        sum(split.strangers for split in splits),
        sentences,
        [path for path in sounds if path not in aside],
        [path for path in sounds if path in aside],
        backgrounds,
        notes,
    )


def require_enough(utterances: Mapping[str, int]) -> None:
    """Refuse words that have too few utterances to be learnt from their sound alone."""
    if few := [
        f'"{word}" has {count}' for word, count in utterances.items() if count < MIN_UTTERANCES
    ]:
        raise StapesError(
            f"too few usable recordings: the folder {', '.join(few)}. A word that does not sound "
            f"as its name would in English needs at least {MIN_UTTERANCES}, and 20 or more are "
            "better. Record more, leave it out with --words, or use stapes teach"
        )


def _scan(folder: Path) -> Dataset:
    if not (dataset := scan(folder)).clips:
        raise StapesError(
            f"{folder} has no recordings in folders: it needs a folder of sound files for each "
            f"word, such as {folder / 'yes'}, or else a transcripts.tsv and --grammar or --words"
        )
    return dataset


def _vocabulary(datasets: list[Dataset], words: Sequence[str] | Path | Vocabulary) -> Vocabulary:
    if isinstance(words, Vocabulary):
        return words
    if isinstance(words, Path):
        return read_vocabulary(words)
    recorded = {spelling(word): word for dataset in datasets for word in dataset.words}
    typed = {}
    for word in words:
        typed.setdefault(spelling(word), recorded.get(spelling(word), " ".join(word.split())))
    names = list((typed or recorded).values())
    for name in names:
        if problem := name_problem(name):
            raise StapesError(problem if words else f"the folder {problem}")
    return Vocabulary.of(names)


def _pronounced(vocabulary: Vocabulary, recorded: set[str]) -> dict[str, Pronounced]:
    """Pronounce each word. Only a word with recordings may go without a pronunciation."""
    found = {}
    for word in vocabulary.words:
        try:
            if word not in vocabulary.grammars:
                found[word] = pronounce(word, vocabulary.said)
        except StapesError:
            if word not in recorded:
                raise
    return found


def _unrecorded(word: str, folders: set[str]) -> str:
    close = difflib.get_close_matches(word, sorted(folders), 1, 0.75)
    hint = f' If the folder "{close[0]}" is meant, give it the same name.' if close else ""
    return f'"{word}" has no recordings, so it is taken as typed.{hint}'


def _without(words: Sequence[str], place: Path, notes: list[str]) -> list[Path]:
    """List the sound files in `place`, except those whose transcripts hold one of the words."""
    texts = transcripts(place) if place.is_dir() else {}
    found = require_sounds(place)
    clean = [path for path in found if not says_any(texts.get(path, ""), words)]
    if dropped := len(found) - len(clean):
        notes.append(f"Not used: {dropped:,} files of {place} that say one of the words.")
    return clean
