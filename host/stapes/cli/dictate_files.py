"""The part of `stapes dictate` that takes down recordings."""

import argparse
import os
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from rich.text import Text

from stapes.cli.output import err, error, warn
from stapes.dictation.editing import Editor
from stapes.dictation.formats import SUBTITLES, SUFFIXES, format_of, formatted
from stapes.dictation.phrases import Phrase, transcribe
from stapes.dictation.search import Search
from stapes.dictation.windows import Scorer
from stapes.errors import StapesError
from stapes.sound.decoding import SoundError
from stapes.sound.files import stream
from stapes.storage import FileKind, require_replaceable, write_whole


@dataclass(frozen=True)
class Outputs:
    form: str
    places: dict[Path, Path | None]  # each recording's file, or None for standard output


def plan(args: argparse.Namespace, files: list[Path]) -> Outputs:
    """Choose the format and where each recording's text goes, and check that it can go there."""
    output: Path | None = args.output
    form = "json" if args.json else args.format or format_of(output) or "text"
    several = len(files) > 1 or args.paths[0].is_dir()
    if output and (output.is_dir() or (several and not output.suffix and not output.exists())):
        top = Path(os.path.commonpath([os.path.abspath(file.parent) for file in files]))
        places = {
            file: output / Path(os.path.relpath(file, top)).with_suffix(SUFFIXES[form])
            for file in files
        }
        if len({str(place).casefold() for place in places.values()}) < len(files):
            raise StapesError("two recordings differ only in their endings: rename one of them")
    elif form in SUBTITLES and len(files) > 1:
        raise StapesError("each recording needs a file of its own for subtitles: give -o FOLDER")
    elif output:
        places = dict.fromkeys(files, output)
    else:
        return Outputs(form, dict.fromkeys(files))
    for place in set(places.values()):
        if place == output or place.parent.exists():
            _require_free(place, form, args.replace)
    return Outputs(form, dict(places))


def _require_free(place: Path, form: str, replace: bool) -> None:
    """Text may have been corrected since it was written, and nothing marks it as ours."""
    require_replaceable(place, FileKind("text", f"notes{SUFFIXES[form]}", b""))
    if place.exists() and place.stat().st_size:
        if format_of(place) != form:
            raise StapesError(
                f"{place} exists and is not a {SUFFIXES[form]} file, so it was left as it is: name "
                "another file"
            )
        if not replace:
            raise StapesError(
                f"{place} exists, so it was left as it is: name another file, or add --replace"
            )


def write(outputs: Outputs, model: Scorer, search: Search, punctuate: bool) -> int:
    """Take down each recording, and return the exit status. A damaged one stops no other."""
    status, form, places = 0, outputs.form, outputs.places
    shared = len(places) > len(set(places.values()))
    so_far = ""
    for file, place in places.items():
        heading = f"{file}:\n" if shared and form == "text" else ""
        at_once = not place and form == "text" and not punctuate
        if not place:
            _print(heading)
        phrases: list[Phrase] = []
        try:
            for phrase in _heard(file, model, search, quietly=at_once):
                phrases.append(phrase)
                if at_once:
                    _print(formatted(form, file, [phrase]))
        except SoundError as problem:
            error(str(problem))
            status = 1
            if not phrases:
                continue
        if not phrases:
            warn(f"heard no words in {file}")
        if punctuate:
            editor = Editor()
            for phrase in phrases:
                editor.take(phrase, may_stop=False)
            phrases = [editor.words]
        text = formatted(form, file, phrases, punctuate)
        if place:
            so_far = (so_far if shared else "") + heading + text
            place.parent.mkdir(parents=True, exist_ok=True)
            write_whole(place, so_far.encode(errors="backslashreplace"))
            err.print(f"Wrote the text of {file} to {place}.")
        elif not at_once:
            _print(text)
    return status


def _heard(file: Path, model: Scorer, search: Search, quietly: bool) -> Iterator[Phrase]:
    phrases = transcribe(model, search, stream(file))
    if quietly or not err.is_terminal:
        yield from phrases
        return
    with err.status(Text(str(file))) as status:
        for phrase in phrases:
            status.update(Text(f"{file}: {phrase[-1].end / 60:.1f} minutes so far"))
            yield phrase


def _print(text: str) -> None:
    sys.stdout.write(text)
    sys.stdout.flush()
