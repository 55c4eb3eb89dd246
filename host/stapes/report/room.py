"""Plays a user's clips again in a simulated living room, for `stapes eval --room`."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from stapes.report.evaluation import Change, Evaluation
from stapes.report.metrics import Share
from stapes.sound import living_room, synthetic
from stapes.sound.dataset import Clip
from stapes.sound.files import RATE, Samples, read
from stapes.training.data.splicing import spliced

# Each clip is held in memory and played once for each condition, so there are limits on both.
MOST_CLIPS, LONGEST_SECONDS = 300, 30

_TUNES = 8
_GAP = np.zeros(RATE // 4, np.int16)


class Condition(NamedTuple):
    name: str
    change: Change
    is_command: bool = True  # otherwise the changed clip should give no word


class Row(NamedTuple):
    """`right` counts the clips that gave just what they should, which may be no word."""

    condition: str
    right: Share
    wrong: Share


@dataclass(frozen=True)
class Room:
    """What happened in each condition, and the confidence and the truth of every answer."""

    rows: list[Row]
    answers: list[tuple[float, bool]]


def conditions(talk: Sequence[Samples], music: Sequence[Samples]) -> list[Condition]:
    """The conditions, with these recordings as backgrounds. Each call gives the same sound."""
    random = np.random.default_rng(0)

    def under(backgrounds: Sequence[Samples], decibels: int) -> Change:
        return lambda clip: living_room.over(clip, backgrounds, decibels, random)

    def beep(clip: Samples) -> Samples:
        return living_room.beep(np.abs(clip / 1).max() * random.uniform(0.2, 1), random)

    def part_replaced(clip: Samples) -> Samples:
        speech = talk[int(random.integers(len(talk)))]
        places = random.integers(len(speech)) + np.arange(len(clip))
        return spliced(clip, speech.take(places, mode="wrap"), random)

    def music_alone(clip: Samples) -> Samples:
        return under(music, 0)(clip)[: living_room.LEAD_SAMPLES]

    return [
        *(Condition(f"talk {own} dB under the speaker", under(talk, own)) for own in (30, 20, 10)),
        Condition("music 20 dB under the speaker", under(music, 20)),
        Condition("1 to 3 m away, with echoes", lambda clip: living_room.far(clip, random)),
        Condition("after a beep or a chime", lambda clip: np.concatenate([beep(clip), _GAP, clip])),
        Condition("only a beep or a chime", beep, False),
        Condition("only music", music_alone, False),
        Condition("a part replaced by other speech", part_replaced, False),
    ]


def shipped_conditions() -> list[Condition]:
    """The conditions with synthetic talk and music, which need no recordings."""
    random = np.random.default_rng(0)
    return conditions([read(living_room.TALK)], [synthetic.music(random) for _ in range(_TUNES)])


def chosen_clips(clips: Sequence[Clip], plain: Evaluation) -> list[Clip]:
    """An even sample of the clips that could be read and that are not too long."""
    usable = {trial.path for trial in plain.clips if 0 < trial.seconds <= LONGEST_SECONDS}
    clips = [clip for clip in clips if clip.path in usable]
    return clips[:: max(-(-len(clips) // MOST_CLIPS), 1)]


def evaluate_room(play: Callable[[Change], Evaluation], settings: Sequence[Condition]) -> Room:
    """`play` evaluates the clips after a change to each."""
    rows, answers = [], []
    for name, change, is_command in [Condition("as recorded", np.copy), *settings]:
        result = play(change)
        if not is_command:
            others = [replace(trial, word=None) for trial in result.clips]
            result = replace(result, clips=[], others=others)
        rows.append(Row(name, result.obeyed if is_command else result.rejected, result.misheard))
        answers += result.answers
    return Room(rows, answers)
