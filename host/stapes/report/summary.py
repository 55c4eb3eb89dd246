"""An evaluation in words and as JSON, so that the terminal, the page and scripts agree."""

import math
from dataclasses import asdict
from typing import NamedTuple

from stapes.report import metrics
from stapes.report.evaluation import Evaluation
from stapes.report.metrics import Hourly, Share, Trial
from stapes.report.spotting import Spotting

CURVE_HEADINGS = ("sensitivity", "missed", "95% interval", "false alarms an hour", "95% interval")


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


def curve_rows(spotting: Spotting) -> list[tuple[str, ...]]:
    """Under CURVE_HEADINGS, from the strictest setting to the keenest."""
    return [
        (
            f"{level:+}" if level else "0",
            str(result.missed),
            "{:.1%} to {:.1%}".format(*result.missed.interval),
            *(
                (
                    f"{false.rate:,.2f} ({false.count:,})",
                    "{:,.2f} to {:,.2f}".format(*false.interval),
                )
                if (false := result.false_words).seconds
                else ("not measured", "")
            ),
        )
        for level, result in spotting.results.items()
    ]


def curve_json(spotting: Spotting) -> dict[str, object]:
    """What spot mode adds to `as_json`."""
    points = []
    for level, result in spotting.results.items():
        point: dict[str, object] = {"sensitivity": level}
        for name, measure in [("missed", result.missed), ("per_hour", result.false_words)]:
            known = not math.isnan(measure.rate)
            point[name] = measure.rate if known else None
            point[f"{name}_interval"] = measure.interval if known else None
        points.append(point)
    alarms = [
        {"file": str(trial.path), "time": round(event.time, 3), "word": event.word}
        for trial in spotting.result.others
        for event in trial.events
    ]
    return {"curve": points, "false_alarms": alarms}


def verdict(trial: Trial) -> str:
    """What went wrong with one of an evaluation's failures."""
    said = "other sound" if trial.word is None else f'"{trial.word}"'
    if wrong := trial.wrong:
        return f'{said} heard as "{wrong.word}" ({wrong.confidence:.0%}) at {wrong.time:.1f} s'
    if trial.answers:
        return f"{said} heard {len(trial.answers)} times"
    if surest := trial.surest:
        return f'{said} gave no match (nearest: "{surest.best}", {surest.confidence:.0%})'
    return f"{said} gave no event" + ("" if trial.at is None else f" at {trial.at:.1f} s")


def worst_files(result: Evaluation, most: int = 5) -> list[str]:
    """A line for each of the worst failures."""
    return [f"{trial.path}  {verdict(trial)}" for trial in result.failures[:most]]


def as_json(result: Evaluation) -> dict[str, object]:
    """Every figure. One that there were no files to measure is None."""
    measures: dict[str, Share | Hourly] = {
        "closed_set": result.closed_set,
        "accepted": result.accepted,
        "missed": result.missed,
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
                "missed": metrics.missed(clips).rate,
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
