"""Chooses what is held out of training, to set thresholds and measure on."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from stapes.sound.dataset import Clip

# With fewer speakers, one is too much for training to lose, and too little to measure on.
MIN_SPEAKERS = 8

_CLIP_SHARE = 0.1
_MOST_CLIPS = 1000
_PLENTY = 100  # clips of a word
_OTHER_SHARE = 0.15
_FEWEST_GROUPS = 7


@dataclass(frozen=True)
class Split:
    """The clips that are held out, and whether their speakers are new to the model."""

    held: frozenset[Clip]
    strangers: int = 0  # speakers in `held`, if training hears none of them
    note: str = ""  # tells the user why no speakers could be held out


def split_clips(clips: Sequence[Clip], listed: frozenset[Path], seed: int) -> Split:
    """Choose the clips to hold out.

    They are those that the data set lists, or else all those of some speakers, or else, if there
    are plenty, some clips of each word.
    """
    words = {clip.word for clip in clips}
    speakers = {clip.speaker for clip in clips}

    def parts(held: frozenset[Clip]) -> bool:
        return {c.word for c in held} == words == {c.word for c in clips if c not in held}

    if parts(held := frozenset(clip for clip in clips if clip.path in listed)):
        voices = {clip.speaker for clip in held}
        apart = not voices & {None, *(clip.speaker for clip in clips if clip not in held)}
        return Split(held, len(voices) * apart)

    share = min(_CLIP_SHARE, _MOST_CLIPS / len(clips))
    # A clip with no speaker could be anyone's, so with even one we cannot claim that the held-out
    # speakers are new.
    if None in speakers:
        example = next(clip.path for clip in clips if clip.speaker is None)
        note = f"Speakers are unknown: {example} is neither WORD/SPEAKER/* nor SPEAKER_TAKE"
    elif len(speakers) < MIN_SPEAKERS:
        note = f"Speakers: {len(speakers)}, and it takes {MIN_SPEAKERS} to hold some out"
    else:
        draws = _draws([str(clip.speaker) for clip in clips], share, 20, seed)
        helds = [frozenset(clips[index] for index in chosen) for chosen in draws]
        if able := [held for held in helds if words == {c.word for c in clips if c not in held}]:
            held = max(able, key=lambda held: len({clip.word for clip in held}))
            return Split(held, len({clip.speaker for clip in held}))
        note = "No speakers could be spared"

    if len(clips) < _PLENTY * len(words):
        return Split(frozenset(), 0, f"{note}.")
    random = np.random.default_rng(seed)
    held_clips = []
    for word in sorted(words):
        own = [clip for clip in clips if clip.word == word]
        held_clips += [own[i] for i in random.permutation(len(own))[: round(share * len(own))]]
    listed_words = ", ".join(sorted(words))
    note = f"{note}. Some recordings of {listed_words} will set the threshold."
    return Split(frozenset(held_clips), 0, note)


def split_others(paths: Sequence[Path], seed: int) -> set[Path]:
    """Choose the other sounds to hold out.

    Whole folders are chosen where there are enough, since a folder is usually one speaker or word.
    """
    by_folder = len({path.parent for path in paths}) >= _FEWEST_GROUPS
    groups = [str(path.parent if by_folder else path) for path in paths]
    if len(set(groups)) < _FEWEST_GROUPS:
        return set()
    return {paths[index] for index in _draws(groups, _OTHER_SHARE, 1, seed)[0]}


def _draws(groups: Sequence[str], share: float, count: int, seed: int) -> list[list[int]]:
    from sklearn.model_selection import GroupShuffleSplit  # typed words need not wait for it

    splitter = GroupShuffleSplit(count, test_size=share, random_state=seed)
    return [chosen.tolist() for _, chosen in splitter.split(groups, groups=groups)]
