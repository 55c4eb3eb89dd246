"""Renders an evaluation as one HTML file, which has no script and needs no other file."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from stapes.frontend.features import log_energies
from stapes.frontend.filterbank import CENTRES_HZ
from stapes.report import metrics
from stapes.report.evaluation import Evaluation
from stapes.report.markup import DOCTYPE, REPORT_TITLE, Markup, data_url, tag
from stapes.report.metrics import Miss, Trial
from stapes.report.pictures import curve_svg, energies_png, spotting_svg
from stapes.report.room import Room
from stapes.report.sentences import Sentences
from stapes.report.spotting import Spotting
from stapes.report.summary import (
    CALIBRATION_HEADINGS,
    CURVE_HEADINGS,
    ROOM_HEADINGS,
    calibration_of,
    calibration_rows,
    curve_rows,
    figures,
    room_rows,
    verdict,
)
from stapes.sound.files import RATE, Samples, excerpts, stream, wav_bytes

MOST_CLIPS = 24
MOST_ALARMS = 200
_EXCERPT_S = 4
_SENTENCE_S = 10
_AFTER_EVENT_S = 0.5


def render(
    result: Evaluation,
    notes: Sequence[str] = (),
    errors: Sequence[str] = (),
    spotting: Spotting | None = None,
    room: Room | None = None,
) -> bytes:
    """Return the report page, encoded as UTF-8."""
    title = f"{REPORT_TITLE} {result.rom}"
    head = tag(
        "head",
        tag("meta", charset="utf-8"),
        tag("meta", name="viewport", content="width=device-width, initial-scale=1"),
        tag("title", title),
        tag("style", Markup(Path(__file__).with_suffix(".css").read_text(encoding="utf-8"))),
    )
    if spotting:
        sections = [*_spotting(spotting), _matrix(result), _worst(replace(result, others=[]))]
    elif isinstance(result, Sentences):
        sections = [_worst(result, _SENTENCE_S)]
    else:
        sections = [_matrix(result), _curve(result), _worst(result)]
    sections[-1:-1] = [*([_room(room)] if room else []), _calibration(result, room)]
    body = tag(
        "body",
        tag("h1", title),
        *(tag("p", error, class_="error") for error in errors),
        *(tag("p", note) for note in notes),
        _headline(result),
        *sections,
    )
    page = f"{DOCTYPE}\n{tag('html', head, body, lang='en')}\n"
    return page.encode(errors="backslashreplace")


def _section(heading: str, explanation: str, *content: Markup) -> Markup:
    return tag("section", tag("h2", heading), tag("p", explanation), *content)


def _table(headings: Sequence[str], rows: Sequence[Sequence[str]]) -> Markup:
    lines = (tag("tr", *(tag("td", cell) for cell in row)) for row in rows)
    return tag("table", tag("tr", *(tag("th", name) for name in headings)), *lines, class_="plain")


def _room(room: Room) -> Markup:
    return _section(
        "In a living room",
        "The clips were played again with simulated talk, music, beeps and echoes. In the last "
        "three rows no command is said, so the right answer is no word.",
        _table(ROOM_HEADINGS, room_rows(room)),
    )


def _calibration(result: Evaluation, room: Room | None) -> Markup:
    return _section(
        "Calibration",
        "How often the answers that the chip gave were right, by the confidence that it gave them.",
        _table(CALIBRATION_HEADINGS, calibration_rows(calibration_of(result, room))),
    )


def _headline(result: Evaluation) -> Markup:
    cards = (
        tag(
            "div",
            name,
            tag("b", value),
            tag("small", meaning),
            tag("small", f"95% interval: {interval}"),
        )
        for name, value, interval, meaning in figures(result)
    )
    return tag("div", *cards, class_="figures")


def _matrix(result: Evaluation) -> Markup:
    counts = metrics.matrix([*result.clips, *result.others])
    seen = {outcome for _, outcome in counts}
    columns = [word for word in result.words if word in seen or word in result.by_word]
    columns += [miss for miss in Miss if miss in seen]

    def cell(said: str | None, outcome: str | Miss, total: int) -> Markup:
        if not (count := counts[said, outcome]):
            return tag("td")
        if isinstance(outcome, Miss):
            kind = "right" if said is None else "missed"
        else:
            kind = "right" if outcome == said else "wrong"
        return tag("td", count, class_=kind, style=f"--weight:{0.15 + 0.45 * count / total:.2f}")

    def row(said: str | None, trials: list[Trial]) -> Markup:
        share = metrics.rejected(trials) if said is None else metrics.accepted(trials)
        return tag(
            "tr",
            tag("th", said or "other sounds", scope="row", class_=None if said else "aside"),
            *(cell(said, outcome, len(trials)) for outcome in columns),
            tag("th", share, class_="aside"),
        )

    headings = (
        tag("th", tag("span", name.value), scope="col", class_="aside")
        if isinstance(name, Miss)
        else tag("th", tag("span", name), scope="col")
        for name in columns
    )
    rows = [row(word, clips) for word, clips in result.by_word.items()]
    rows += [row(None, result.others)] if result.others else []
    table = tag("table", tag("thead", tag("tr", tag("th"), *headings)), tag("tbody", *rows))
    return _section(
        "Confusion matrix",
        "A row is what was said and a column is what the chip answered. Each file counts once.",
        tag("div", table, class_="scroll"),
    )


def _curve(result: Evaluation) -> Markup:
    explanation = (
        "What would follow if the chip gave its nearest word whenever its confidence reached a "
        "threshold. A stricter one rejects more of the other sounds, and more of the words too."
    )
    if not result.others:
        explanation += " Rejection was not measured: give other speech and noise with --other."
    picture = data_url("image/svg+xml", curve_svg(result))
    return _section(
        "Accept/reject curve",
        explanation,
        tag("img", src=picture, alt="shares accepted and rejected by threshold", class_="curve"),
    )


def _worst(result: Evaluation, seconds: float = _EXCERPT_S) -> Markup:
    if not (failures := result.failures):
        return _section("Worst clips", "Every file gave the right answer.")
    # False words and missed words share the page, so that neither kind crowds the other out.
    of_words = [trial for trial in failures if trial.word is not None]
    of_others = [trial for trial in failures if trial.word is None]
    of_words = of_words[: max(MOST_CLIPS * 2 // 3, MOST_CLIPS - len(of_others))]
    shown = of_words + of_others[: MOST_CLIPS - len(of_words)]
    return _section(
        "Worst clips",
        f"{len(shown)} of the {len(failures):,} files that went wrong. Each picture is what the "
        f"chip saw: time runs to the right, its {len(CENTRES_HZ)} bands rise from "
        f"{CENTRES_HZ[0]:.0f} to {CENTRES_HZ[-1]:,.0f} Hz, and brighter is louder. "
        "A blue line marks each decision.",
        tag("div", *(_clips([trial], seconds)[0] for trial in shown), class_="clips"),
    )


def _spotting(spotting: Spotting) -> list[Markup]:
    result = spotting.result
    table = _table(CURVE_HEADINGS, curve_rows(spotting))
    plot = []
    if result.others:
        picture = data_url("image/svg+xml", spotting_svg(spotting))
        plot = [tag("img", src=picture, alt="misses against false alarms", class_="curve")]

    alarms = [(trial, event) for trial in result.others for event in trial.events]
    shown = sorted(alarms, key=lambda alarm: -alarm[1].confidence)[:MOST_ALARMS]
    by_file: dict[Path, list[Trial]] = {}
    for trial, event in shown:
        by_file.setdefault(trial.path, []).append(replace(trial, events=(event,)))
    cards = [card for trials in by_file.values() for card in _clips(trials)]
    which = "Each" if len(shown) == len(alarms) else f"The surest {len(shown)}"
    return [
        _section(
            "Misses against false alarms",
            "Each point is a sensitivity that the board can be set to, with no training.",
            *plot,
            table,
        ),
        _section(
            "False alarms",
            f"{which} of {len(alarms):,}." if alarms else "There were none.",
            tag("div", *cards, class_="clips"),
        ),
    ]


def _clips(trials: Sequence[Trial], seconds: float = _EXCERPT_S) -> list[Markup]:
    """Return a card for each trial. The trials must all be of one file, which is decoded once."""
    spans = []
    for trial in trials:
        event = trial.wrong or trial.surest
        moment = event.time if event else trial.at or _after_loudest(trial.path)
        end = min(trial.seconds, max(seconds, moment + _AFTER_EVENT_S))
        spans.append((max(0, end - seconds), end))
    sounds = excerpts(trials[0].path, [(round(a * RATE), round(b * RATE)) for a, b in spans])
    return [_card(t, a, b, sound) for t, (a, b), sound in zip(trials, spans, sounds, strict=True)]


def _card(trial: Trial, start: float, end: float, samples: Samples) -> Markup:
    marks = (
        tag("i", style=f"left:{(event.time - start) / (end - start):.1%}", title=event.best)
        for event in trial.events
        if start < event.time <= end
    )
    picture = tag(
        "img",
        src=data_url("image/png", energies_png(log_energies(samples))),
        alt="filterbank energies",
    )
    part = f", {start:.1f} to {end:.1f} s" if end - start < trial.seconds else ""
    return tag(
        "div",
        tag("b", verdict(trial)),
        tag("small", trial.path, part),
        tag("div", picture, *marks, class_="saw"),
        tag("audio", controls="", src=data_url("audio/wav", wav_bytes(samples))),
    )


def _after_loudest(path: Path) -> float:
    """Return the time one second after the end of the file's loudest second.

    A word that gave no event is most likely to be in the loudest second.
    """
    return max((block.std(), second) for second, block in enumerate(stream(path)))[1] + 2
