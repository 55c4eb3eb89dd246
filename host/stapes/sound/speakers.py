"""Infers each clip's speaker from the names of its file and folders.

A wrong guess is worse than none. If one person's clips pass for several people's, they end up on
both sides of a train/test split, and the accuracy reported for unseen speakers is too high.
"""

import re
from pathlib import Path

from stapes.names import folded

# Matches SPEAKER_NUMBER, with anything that a file manager adds to a copy, such as " (2)".
_SPEAKER_AND_NUMBER = re.compile(r"(?P<name>.+?)(?:_nohash)?_(?:take)?\d{1,4}(?: .*)?")

_DATE_OR_TIME = re.compile(
    r"""(?<![0-9a-z]) (?:
        (?:19|20)\d\d [-_. ]? (?:0[1-9]|1[0-2]) [-_. ]? (?:0[1-9]|[12]\d|3[01]) (?:[-_t ]?\d{4,6})?
        | \d{1,4} (?:[-_.:]\d\d){2} \d*
        | \d{6} [-_] \d{4,6}
        | \d{10,}
    ) (?![0-9a-z])""",
    re.VERBOSE,
)

# Generic names that recorders and people give to a recording, which do not name a speaker.
_NO_ONE = re.compile(
    r"(?:at|aud|audio|aufnahme|batch|chunk|clip|enregistrement|file|grabación|memo|mic|my|new|out"
    r"|output|part|rec|record|recording|sample|segment|session|sound|take|test|track|train|untitled"
    r"|utt|utterance|voice|wav|word)s?\d*"
)


def name_speakers(clips: dict[str, list[tuple[Path, Path]]]) -> dict[Path, str | None]:
    """Return each clip's speaker. `clips` maps a word to pairs of its folder and a file in it."""
    speakers: dict[Path, str | None] = {}
    names: dict[str, set[str | None]] = {}
    for word, found in clips.items():
        named = {path: _speaker(word, path.parts[len(folder.parts) :]) for folder, path in found}
        speakers |= named
        names[word] = set(named.values()) - {None}

    # A name that is the only one on a word's files, and is on no other word's, is taken to be
    # another spelling of the word and not a speaker.
    for word, found in clips.items():
        others = [names[other] for other in clips if other != word and clips[other]]
        if len(names[word]) == 1 and others and not any(names[word] & other for other in others):
            speakers |= {path: None for folder, path in found if path.parent == folder}
    return speakers


def _speaker(word: str, parts: tuple[str, ...]) -> str | None:
    *folders, file = parts
    if folders and (name := _person(word, folded(folders[0]))):
        return name
    match = _SPEAKER_AND_NUMBER.fullmatch(folded(file.rpartition(".")[0]))
    return _person(word, match["name"]) if match else None


def _person(word: str, name: str) -> str | None:
    """Return what is left of `name` without the word, dates and generic names, if anything."""
    spelt = r"[-_ ]?".join(map(re.escape, re.split(r"[-_ ]+", folded(word))))
    rest = re.sub(rf"(?<![^-_ ]){spelt}\d*(?![^-_ ])", " ", _DATE_OR_TIME.sub(" ", name))
    kept = [piece for piece in re.split(r"[-_ ]+", rest) if piece and not _NO_ONE.fullmatch(piece)]
    # A number alone can name a speaker. Beside "take" or a date, it counts something else.
    if all(piece.isdigit() for piece in kept) and kept != [name]:
        return None
    return "_".join(kept)
