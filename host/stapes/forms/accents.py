"""Adds British pronunciations to the dictionary's American ones.

A value such as "pass" or "car" is often said alone, so its one vowel decides whether it is heard.
"""

import re
from collections.abc import Iterable

from stapes.vocabulary.lexicon import pronunciations

_CHANGES = {
    r"AE(?= (F|S|TH)( [PTK]|$)| N (S|T|CH)\b)": "AA",  # as in "half", "last" and "chance"
    r"(?<=AA|AO) R(?= [^AEIOU]|$)": "",  # as in "car" and "warning"
}


def british(words: Iterable[str]) -> dict[str, tuple[str, ...]]:
    """Return the phonemes of each of these words that is said otherwise in southern England."""
    found = {}
    for word in words:
        for way in pronunciations(word)[:1]:
            changed = american = " ".join(way)
            for pattern, replacement in _CHANGES.items():
                changed = re.sub(pattern, replacement, changed)
            if changed != american and " " in changed:
                found[word] = (changed,)
    return found
