"""Summarises an evaluation as text and as JSON, so that the terminal, page and scripts agree."""

import math
from collections.abc import Mapping
from dataclasses import asdict, replace
from typing import NamedTuple

from stapes.report import metrics
from stapes.report.evaluation import Evaluation
from stapes.report.metrics import Hourly, Share, Trial
from stapes.report.room import Room
from stapes.report.sentences import Sentences, slots_heard
from stapes.report.spotting import Spotting
from stapes.report.word_errors import Rate

CURVE_HEADINGS = ("sensitivity", "missed", "95% interval", "false alarms an hour", "95% interval")
CALIBRATION_HEADINGS = ("confidence", "answers", "right", "95% interval")
ROOM_HEADINGS = ("in a living room", "right", "obeyed wrongly")


class Figure(NamedTuple):
    name: str
    value: str
    interval: str
    meaning: str


def figures(result: Evaluation) -> list[Figure]:
    """Return the headline figures, leaving out any that there were no files to measure."""
    rows = []
    if isinstance(result, Sentences):
        rows = _error_figures(result)
        shares = [("slots right", result.slots_right, "sentences of the grammar gave every slot")]
    else:
        shares = [
            ("accepted", result.accepted, "clips gave the right word"),
            ("wrong word", result.wrong_word, "clips gave another word"),
            ("closed-set", result.closed_set, "clips ranked the word first"),
        ]
    shares.append(("rejected", result.rejected, "other sounds gave no word"))
    rows += [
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


def _error_figures(result: Sentences) -> list[Figure]:
    errors = result.errors
    edits = "{:,} changed, {:,} lost and {:,} added".format(*errors.edits)
    wrong = f"{sum(map(any, errors.each)):,} of {errors.sentences:,} clips had an error"
    return [
        Figure(name, f"{value:.1%}", f"{low:.1%} to {high:.1%}", meaning)
        for name, (value, low, high), meaning in [
            ("word errors", errors.word_error, f"{edits}, of {errors.words:,} words"),
            ("sentence errors", errors.sentence_error, wrong),
        ]
    ]


def curve_rows(spotting: Spotting) -> list[tuple[str, ...]]:
    """Return the rows under CURVE_HEADINGS, from the lowest sensitivity to the highest."""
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
    """Return the fields that spot mode adds to those of `as_json`."""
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


def calibration_rows(bands: Mapping[tuple[float, float], Share]) -> list[tuple[str, ...]]:
    """Return the rows under CALIBRATION_HEADINGS."""
    return [
        (
            f"{low:.0%} to {high:.0%}",
            f"{share.total:,}",
            f"{share.rate:.1%}",
            "{:.1%} to {:.1%}".format(*share.interval),
        )
        for (low, high), share in bands.items()
    ]


def room_rows(room: Room) -> list[tuple[str, ...]]:
    """Return the rows under ROOM_HEADINGS."""
    return [tuple(map(str, row)) for row in room.rows]


def calibration_of(result: Evaluation, room: Room | None) -> dict[tuple[float, float], Share]:
    """The calibration of every answer, in the room's conditions too if there is one."""
    others = replace(result, clips=[])
    return metrics.calibration(room.answers + others.answers if room else result.answers)


def room_json(result: Evaluation, room: Room | None) -> dict[str, object]:
    """Return the calibration and any room's conditions, as fields to add to those of `as_json`."""
    bands = [
        {"from": low, "to": high, "answers": share.total, "right": share.rate}
        for (low, high), share in calibration_of(result, room).items()
    ]
    rows = [
        {"condition": name, "clips": wrong.total, "right": _value(right), "wrong": _value(wrong)}
        for name, right, wrong in (room.rows if room else ())
    ]
    return {"calibration": bands, **({"room": rows} if room else {})}


def verdict(trial: Trial) -> str:
    """Describe what went wrong with one of an evaluation's failures."""
    said = "other sound" if trial.word is None else f'"{trial.word}"'
    if trial.word and slots_heard(trial.events):
        return f'{said} heard as "{" ".join(trial.answers)}"'
    if wrong := trial.wrong:
        return f'{said} heard as "{wrong.word}" ({wrong.confidence:.0%}) at {wrong.time:.1f} s'
    if trial.answers:
        return f"{said} heard {len(trial.answers)} times"
    if surest := trial.surest:
        nearest = f' (nearest: "{surest.best}", {surest.confidence:.0%})' if surest.best else ""
        return f"{said} gave no match{nearest}"
    return f"{said} gave no event" + ("" if trial.at is None else f" at {trial.at:.1f} s")


def worst_files(result: Evaluation, most: int = 5) -> list[str]:
    """Return a line of text for each of the worst failures."""
    return [f"{trial.path}  {verdict(trial)}" for trial in result.failures[:most]]


def as_json(result: Evaluation) -> dict[str, object]:
    """Return every figure for JSON output. A figure that could not be measured is None."""
    own, details = _of_sentences(result) if isinstance(result, Sentences) else _of_words(result)
    measures = own | {
        "rejected": _rate(result.rejected),
        "false_accepts": _rate(result.false_accepts),
        "false_words_per_hour": _rate(result.false_words),
    }
    return {
        "rom": result.rom,
        "clips": len(result.clips),
        "others": len(result.others),
        "other_seconds": round(result.false_words.seconds, 3),
        **{name: rate and rate.value for name, rate in measures.items()},
        "intervals": {name: rate[1:] for name, rate in measures.items() if rate},
        **details,
        "mistakes": [
            {"file": str(trial.path), "said": trial.word, "heard": trial.answers}
            for trial in result.failures
        ],
        "unreadable": [{"file": str(bad.path), "cause": bad.cause} for bad in result.unreadable],
    }


def _of_words(result: Evaluation) -> tuple[dict[str, Rate | None], dict[str, object]]:
    names = "closed_set", "accepted", "missed", "wrong_word"
    return {name: _rate(getattr(result, name)) for name in names}, {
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
    }


def _of_sentences(result: Sentences) -> tuple[dict[str, Rate | None], dict[str, object]]:
    errors = result.errors if result.clips else None
    rates = {
        "word_error": errors and errors.word_error,
        "sentence_error": errors and errors.sentence_error,
        "slots_right": _rate(result.slots_right),
    }
    counts = {"words_said": errors.words, **errors.edits._asdict()} if errors else {}
    return rates, {**counts, "in_grammar": result.slots_right.total}


def _rate(measure: Share | Hourly) -> Rate | None:
    return None if math.isnan(measure.rate) else Rate(measure.rate, *measure.interval)


def _value(share: Share) -> float | None:
    return share.rate if share.total else None


def _duration(seconds: float) -> str:
    if seconds < 120:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 7200 else f"{seconds / 3600:.1f} h"
