"""Splits a story, as people save or paste it, into sentences and words."""

import re
import unicodedata
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from stapes.vocabulary.lexicon import pronunciations

# A full stop after one of these ends no sentence.
_TITLES = {"mr", "mrs", "ms", "mx", "dr", "prof", "mt", "capt", "sgt", "rev", "gen", "lt", "vs"}
_TITLES |= {"e.g", "i.e"}
# After one of these, or after initials, it ends a sentence only if one of _OPENERS follows.
_SHORTENED = {"st", "jr", "sr", "etc", "ave", "rd"}
_OPENERS = {
    *("the", "a", "an", "he", "she", "it", "they", "we", "i", "you", "then", "but", "and", "so"),
    *("there", "this", "that", "his", "her", "their", "my", "when", "what", "now", "in", "at"),
}
# No sentence or title ends with one of these, so even a blank line after it is only spacing.
_UNFINISHED = {"a", "an", "the", "and", "of", "or", "but", "my", "your", "their"}
_SAYS = {"said", "asked", "cried", "called", "shouted", "yelled", "whispered", "replied"}
_CLOSERS = "\"'\u2019\u201d»)]*_"
_STOP = re.compile(rf"[.!?\u2026][{re.escape(_CLOSERS)}\s]*$")
_INITIALS = re.compile(r"(?:[^\W\d_]\.)*[^\W\d_]")
_BULLET = re.compile(r"(?:#+|[-*•\u25e6]|\d{1,2}[.)])\s")
_COLOUR_CODE = re.compile(r"\x1b\[[\d;]*m")  # in text that was saved from a terminal
_READ_SIGNS = "&+=@%"
# Words that are run together part here: after a dash, an ellipsis or a slash, and after a comma or
# a stop whose space was forgotten.
_JOINT = re.compile(
    r"(?:(?<=[\u2014\u2015\u2026])|(?<=--)|(?<=\.\.\.)|(?<=[^\W\d][\u2013/,;!?])"
    r"|(?<=[a-z]{2}\.)(?=[A-Z])|(?<=[.!?,][\"\u201d]))(?=[\u201c\u2018]?[^\W_])"
)
# A line that is under this share of the longest was ended by the author, and not by the margin.
_SHORT_LINE = 0.6
_NARROWEST_MARGIN = 30
_LONGEST_TITLE = 10  # in words


class Written(NamedTuple):
    """One word of a story."""

    text: str  # with its punctuation, and the space or line break after it
    line: int
    ends_sentence: bool
    in_heading: bool


def written_words(text: str) -> list[Written]:
    """Return the words of a text in order. Together they are the text, with its lines unwrapped."""
    words = []
    is_punctuated = any(map(_ends_with_stop, text.split()))
    for paragraph in _paragraphs(text, is_punctuated):
        pieces = _pieces(paragraph)
        texts = [own for own, _ in pieces]
        is_heading = is_punctuated and paragraph[-1][0][-1].isalnum() and _is_title(texts)
        for at, (own, line) in enumerate(pieces):
            if at == len(pieces) - 1:
                words.append(Written(own.rstrip() + "\n", line, True, is_heading))
            else:
                ends = _ends_sentence(own, texts[at + 1 : at + 3])
                words.append(Written(own, line, ends, is_heading))
    return words


def letters_of(word: str) -> str:
    """Return a word in lower case, without the punctuation around it."""
    return re.sub(r"^[\W_]+|[\W_]+$", "", word).lower().replace("\u2019", "'")


def _visible(line: str) -> str:
    spaced = " ".join(_COLOUR_CODE.sub("", line).replace("\u200b", " ").split())
    hyphenated = re.sub("\xad$", "-", spaced)
    return "".join(filter(str.isprintable, hyphenated)).strip()


def _paragraphs(text: str, is_punctuated: bool) -> Iterator[list[tuple[str, int]]]:
    """Yield the lines of each paragraph, heading or item of a list, with their numbers.

    In a text that has no full stops, only the lines can show where its sentences end.
    """
    lines = [_visible(line) for line in unicodedata.normalize("NFC", text).splitlines()]
    margin = max(map(len, lines), default=0)
    numbered = [(line, number) for number, line in enumerate(lines, 1) if _has_word(line)]
    paragraph = []
    for (line, number), (following, next_number) in pairwise([*numbered, ("", 0)]):
        paragraph.append((_BULLET.sub("", line, 1) if _starts_item(line) else line, number))
        spaced = next_number > number + 1
        if not (following and is_punctuated) or _breaks(line, following, spaced, margin):
            yield paragraph
            paragraph = []


def _starts_item(line: str) -> bool:
    return bool(found := _BULLET.match(line)) and not line[found.end()].islower()


def _breaks(line: str, following: str, spaced: bool, margin: int) -> bool:
    """Return whether the author ended a paragraph between two lines."""
    if _starts_item(following) or line.startswith("#"):
        return True
    carries_on = following.lstrip("\"'\u201c\u2018")[:1].islower()
    stopped = _ends_sentence(line.split()[-1], following.split()[:2])
    if carries_on and not stopped:
        return False
    if spaced:
        return not (line[-1].islower() and line.split()[-1] in _UNFINISHED)
    fits = len(line) + 1 + len(following.split()[0]) <= margin
    if stopped:
        return fits or margin < _NARROWEST_MARGIN
    # What is left is a title, or a line that was wrapped before a name.
    is_short = fits and len(line) < _SHORT_LINE * margin and margin > _NARROWEST_MARGIN
    return line[-1].isalnum() and (is_short or (fits and _is_title(line.split())))


def _is_title(words: list[str]) -> bool:
    """Return whether a few words have capitals wherever a title would."""
    main = [words[0], words[-1], *(word for word in words if len(word.strip()) > 4)]
    return len(words) <= _LONGEST_TITLE and not any(word[0].islower() for word in main)


def _ends_with_stop(word: str) -> bool:
    return bool(_STOP.search(word))


def _has_word(text: str) -> bool:
    return any(letter.isalnum() for letter in text) or text.strip() in tuple(_READ_SIGNS)


def _pieces(paragraph: list[tuple[str, int]]) -> list[tuple[str, int]]:
    """Split a paragraph into words. Punctuation that stands alone joins the word beside it."""
    pieces: list[tuple[str, int]] = []
    opening = ""
    for text, line in paragraph:
        for number, run in enumerate(text.split()):
            if not number and pieces and re.search(r"[^\W\d][-\u2010] $", pieces[-1][0]):
                start, line_before = pieces.pop()
                pieces.append((_rejoined(start.rstrip(), run) + " ", line_before))
                continue
            for part in _JOINT.split(run + " "):
                if _has_word(part):
                    pieces.append((opening + part, line))
                    opening = ""
                elif pieces and not opening and part[0] not in "\u201c\u2018«([":
                    pieces[-1] = pieces[-1][0] + part, pieces[-1][1]
                else:
                    opening += part
    return pieces


def _rejoined(start: str, end: str) -> str:
    """Join a word that a hyphen broke across two lines. It keeps the hyphen if it is two words."""
    parts = letters_of(start), letters_of(end)
    is_compound = all(map(pronunciations, parts)) and not pronunciations("".join(parts))
    return start + end if is_compound else start[:-1] + end


def _ends_sentence(word: str, after: list[str]) -> bool:
    """Return whether a sentence ends with a word, given the next one or two."""
    if not _ends_with_stop(word):
        return False
    following, second = [*after, ""][:2]
    first_letter = next((own for own in following if own.isalnum()), "")
    bare, stop = letters_of(word), word.rstrip()
    if stop.endswith(".") and not stop.endswith(".."):
        if bare in _TITLES or (bare == "no" and first_letter.isdigit()):
            return False
        if bare in _SHORTENED or (_INITIALS.fullmatch(bare) and bare != "i"):
            return first_letter.isupper() and letters_of(following) in _OPENERS
        return True
    # In '"Stop!" said Ann' and '"Stop!" Ann said', the sentence goes on.
    is_quoted = stop[-1] in _CLOSERS
    names_speaker = is_quoted and following[:1].isalpha() and letters_of(second) in _SAYS
    return not (first_letter.islower() or (names_speaker and "." not in stop))
