"""Pronunciations that the dictionary lacks and that people with other accents use."""

import numpy as np

from stapes.vocabulary.phonemes import VOWELS, Pronunciation

# What is often said in place of a phoneme. AX is the reduced vowel, to which many speakers
# give a full value, and ER loses its R in much of the world.
_INSTEAD = {
    "AA": ("AO", "AE", "AH"),
    "AE": ("AA", "EH"),
    "AH": ("IH", "EH", "AA", "AA"),
    "AO": ("AA", "OW"),
    "AX": ("IH", "EH", "AA", "AH"),
    "DH": ("D",),
    "EH": ("AE", "EY"),
    "ER": ("AH", "AH", "AA"),
    "EY": ("EH",),
    "IH": ("IY", "AH"),
    "IY": ("IH",),
    "OW": ("AO",),
    "TH": ("T", "S"),
    "UH": ("UW",),
    "UW": ("UH",),
    "Z": ("S",),
}
_CHANGED = 0.25  # the probability for each of those phonemes, which is doubled for AX and ER
_CHANGED_IN_STEP = 0.2
_R_DROPPED = 0.4  # the probability for an R that ends a syllable


def accented(way: Pronunciation, random: np.random.Generator) -> Pronunciation:
    """A word with some of its phonemes changed at random, as an accent might change them."""
    said = []
    for before, sound, after in zip(("", *way), way, (*way[1:], ""), strict=False):
        ends_syllable = before in VOWELS and after not in VOWELS
        if sound == "R" and ends_syllable and random.random() < _R_DROPPED:
            continue
        changes = sound in _INSTEAD and random.random() < _CHANGED * (1 + (sound in ("AX", "ER")))
        said.append(str(random.choice(_INSTEAD[sound])) if changes else sound)
    return tuple(said)


def in_step(way: Pronunciation, drops_r: bool, random: np.random.Generator) -> Pronunciation:
    """The same, with a phoneme for each of the word's own, so that those can label its frames.

    With `drops_r`, an R that ends a syllable becomes more of the vowel, as it does in England.
    """
    said = []
    for before, sound, after in zip(("", *way), way, (*way[1:], ""), strict=False):
        if drops_r and sound == "R" and before in VOWELS and after not in VOWELS:
            said.append(said[-1] if before in ("AA", "AO") else "AX")
        elif drops_r and sound == "ER":
            said.append(str(random.choice(("AH", "AX"))))
        else:
            changes = sound in _INSTEAD and random.random() < _CHANGED_IN_STEP
            said.append(str(random.choice(_INSTEAD[sound])) if changes else sound)
    return tuple(said)
