"""Who is speaking, as far as the names of files and folders say.

A wrong guess costs more than none. Clips of one person that pass for many people end up on both
sides of a split, and the accuracy claimed for strangers is then false.
"""

import re
from pathlib import Path

from stapes.names import folded

# A take is a short number. After a space comes what file managers add to a copy: " (2)".
_SPEAKER_TAKE = re.compile(r"(?P<name>.+?)(?:_nohash)?_(?:take)?\d{1,4}(?: .*)?")

_DATE_OR_TIME = re.compile(
    r"""(?<![0-9a-z]) (?:
        (?:19|20)\d\d [-_. ]? (?:0[1-9]|1[0-2]) [-_. ]? (?:0[1-9]|[12]\d|3[01]) (?:[-_t ]?\d{4,6})?
        | \d{1,4} (?:[-_.:]\d\d){2} \d*
        | \d{6} [-_] \d{4,6}
        | \d{10,}
    ) (?![0-9a-z])""",
    re.VERBOSE,
)

# What recorders, and people in a hurry, call a recording.
_NO_ONE = re.compile(
    r"(?:at|aud|audio|aufnahme|batch|chunk|clip|enregistrement|file|grabación|memo|mic|my|new|out"
    r"|output|part|rec|record|recording|sample|segment|session|sound|take|test|track|train|untitled"
    r"|utt|utterance|voice|wav|word)s?\d*"
)


def name_speakers(clips: dict[str, list[tuple[Path, Path]]]) -> dict[Path, str | None]:
    """The speaker of each clip, given each word's clips as (the word's folder, the file)."""
    speakers: dict[Path, str | None] = {}
    names: dict[str, set[str | None]] = {}
    for word, found in clips.items():
        named = {path: _speaker(word, path.parts[len(folder.parts) :]) for folder, path in found}
        speakers |= named
        names[word] = set(named.values()) - {None}

    # One name on all of a word's files and on no other word's is the word by another spelling.
    for word, found in clips.items():
        others = [names[other] for other in clips if other != word and clips[other]]
        if len(names[word]) == 1 and others and not any(names[word] & other for other in others):
            speakers |= {path: None for folder, path in found if path.parent == folder}
    return speakers


def _speaker(word: str, parts: tuple[str, ...]) -> str | None:
    *folders, file = parts
    if folders and (name := _person(word, folded(folders[0]))):
        return name
    match = _SPEAKER_TAKE.fullmatch(folded(file.rpartition(".")[0]))
    return _person(word, match["name"]) if match else None


def _person(word: str, name: str) -> str | None:
    """What is left of `name` without the word, dates and words for a recording."""
    spelt = r"[-_ ]?".join(map(re.escape, re.split(r"[-_ ]+", folded(word))))
    rest = re.sub(rf"(?<![^-_ ]){spelt}\d*(?![^-_ ])", " ", _DATE_OR_TIME.sub(" ", name))
    kept = [piece for piece in re.split(r"[-_ ]+", rest) if piece and not _NO_ONE.fullmatch(piece)]
    # A number alone can name a speaker. Beside "take" or a date, it counts something else.
    if all(piece.isdigit() for piece in kept) and kept != [name]:
        return None
    return "_".join(kept)
