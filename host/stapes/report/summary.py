"""An evaluation in words and as JSON, so that the terminal, the page and scripts agree."""

import math
from dataclasses import asdict
from typing import NamedTuple

from stapes.report import metrics
from stapes.report.evaluation import Evaluation
from stapes.report.metrics import Hourly, Share, Trial


class Figure(NamedTuple):
    name: str
    value: str
    interval: str
    meaning: str


def figures(result: Evaluation) -> list[Figure]:
    """The headline figures that there were files to measure."""
    shares = [
        ("accepted", result.accepted, "clips gave the right word"),
        ("wrong word", result.wrong_word, "clips gave another word"),
        ("closed-set", result.closed_set, "clips ranked the word first"),
        ("rejected", result.rejected, "other sounds gave no word"),
    ]
    rows = [
        Figure(
            name,
            f"{share.rate:.1%}",
            "{:.1%} to {:.1%}".format(*share.interval),
            f"{share.count:,} of {share.total:,} {meaning}",
        )
        for name, share, meaning in shares
        if share.total
    ]
    if (false := result.false_words).seconds:
        rows.append(
            Figure(
                "false words",
                f"{false.rate:,.1f}/h",
                "{:,.1f} to {:,.1f}".format(*false.interval),
                f"{false.count:,} in {_duration(false.seconds)} of other sounds",
            )
        )
    return rows


def verdict(trial: Trial) -> str:
    """What went wrong with one of an evaluation's failures."""
    said = "other sound" if trial.word is None else f'"{trial.word}"'
    if wrong := trial.wrong:
        return f'{said} heard as "{wrong.word}" ({wrong.confidence:.0%}) at {wrong.time:.1f} s'
    if trial.answers:
        return f"{said} heard {len(trial.answers)} times"
    if surest := trial.surest:
        return f'{said} gave no match (nearest: "{surest.best}", {surest.confidence:.0%})'
    return f"{said} gave no event"


def worst_files(result: Evaluation, most: int = 5) -> list[str]:
    """A line for each of the worst failures."""
    return [f"{trial.path}  {verdict(trial)}" for trial in result.failures[:most]]


def as_json(result: Evaluation) -> dict[str, object]:
    """Every figure. One that there were no files to measure is None."""
    measures: dict[str, Share | Hourly] = {
        "closed_set": result.closed_set,
        "accepted": result.accepted,
        "wrong_word": result.wrong_word,
        "rejected": result.rejected,
        "false_accepts": result.false_accepts,
        "false_words_per_hour": result.false_words,
    }
    measured = {name: m for name, m in measures.items() if not math.isnan(m.rate)}
    return {
        "rom": result.rom,
        "clips": len(result.clips),
        "others": len(result.others),
        "other_seconds": round(result.false_words.seconds, 3),
        **dict.fromkeys(measures),
        **{name: measure.rate for name, measure in measured.items()},
        "intervals": {name: measure.interval for name, measure in measured.items()},
        "words": {
            word: {
                "clips": len(clips),
                "closed_set": metrics.closed_set(clips).rate,
                "accepted": metrics.accepted(clips).rate,
            }
            for word, clips in result.by_word.items()
        },
        "confusions": [asdict(pair) for pair in metrics.confusions(result.clips)],
        "mistakes": [
            {"file": str(trial.path), "said": trial.word, "heard": trial.answers}
            for trial in result.failures
        ],
        "unreadable": [{"file": str(bad.path), "cause": bad.cause} for bad in result.unreadable],
    }


def _duration(seconds: float) -> str:
    if seconds < 120:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 7200 else f"{seconds / 3600:.1f} h"
