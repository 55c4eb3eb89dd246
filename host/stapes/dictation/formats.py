"""Writes a recording's phrases as text, as JSON with word times, or as subtitles."""

import html
import json
import textwrap
from collections.abc import Iterator, Sequence
from pathlib import Path

from stapes.dictation.editing import joined, with_marks_attached
from stapes.dictation.phrases import Phrase
from stapes.dictation.search import Word

SUFFIXES = {"text": ".txt", "json": ".json", "srt": ".srt", "vtt": ".vtt"}
SUBTITLES = ("srt", "vtt")

# Broadcasters' usual limits for a subtitle.
_LINE_LETTERS = 42
_MOST_LINES = 2
_LONGEST_SECONDS = 7
# A subtitle stays this long after its last word, unless the next one comes first.
_LINGER_SECONDS = 0.6
_PAUSE_SECONDS = 0.8


def format_of(path: Path | None) -> str | None:
    """Return the format that a file's ending names, if it names one."""
    return {end: form for form, end in SUFFIXES.items()}.get(path.suffix.lower() if path else "")


def formatted(form: str, file: Path, phrases: Sequence[Phrase], punctuated: bool = False) -> str:
    """Return the whole output for one recording. Text with no punctuation has a phrase a line."""
    words = [word for phrase in phrases for word in phrase]
    if form == "json":
        return json.dumps(as_json(str(file), joined(words), with_marks_attached(words))) + "\n"
    if form in SUBTITLES:
        return _subtitles(with_marks_attached(words), form == "vtt")
    lines = [joined(words).rstrip("\n")] if punctuated else map(joined, phrases)
    return "".join(f"{line}\n" for line in lines if line)


def as_json(file: str | None, text: str, words: Sequence[Word]) -> dict[str, object]:
    timed = [
        {"word": word.text, "start": word.start, "end": word.end, "spelt": word.spelt}
        for word in words
    ]
    return {"file": file, "text": text, "words": timed}


def _subtitles(words: list[Word], web: bool) -> str:
    cues = list(_cues(words))
    parts = ["WEBVTT\n\n"] if web else []
    for number, cue in enumerate(cues, 1):
        end = cue[-1].end + _LINGER_SECONDS
        end = min(end, cues[number][0].start) if number < len(cues) else end
        times = " --> ".join(_time(own, "." if web else ",") for own in (cue[0].start, end))
        text = "\n".join(_lines(cue))
        parts.append(f"{number}\n{times}\n{html.escape(text, quote=False) if web else text}\n\n")
    return "".join(parts)


def _cues(words: list[Word]) -> Iterator[list[Word]]:
    cue: list[Word] = []
    for word in words:
        if cue and (
            word.start - cue[-1].end > _PAUSE_SECONDS
            or word.end + _LINGER_SECONDS - cue[0].start > _LONGEST_SECONDS
            or len(_lines([*cue, word])) > _MOST_LINES
            or cue[-1].text.endswith((".", "?", "!"))
        ):
            yield cue
            cue = []
        cue.append(word)
    if cue:
        yield cue


def _lines(cue: list[Word]) -> list[str]:
    return textwrap.wrap(joined(cue), _LINE_LETTERS, break_long_words=False, break_on_hyphens=False)


def _time(seconds: float, point: str) -> str:
    whole, milliseconds = divmod(round(seconds * 1000), 1000)
    return f"{whole // 3600:02}:{whole // 60 % 60:02}:{whole % 60:02}{point}{milliseconds:03}"
