"""The sounds of English that the base network knows."""

from itertools import pairwise

# cmudict's, without stress. AX is its AH0: the weak vowel of "about", unlike that of "up".
# IY0 is kept as well, since it is most of what tells "fifty" from "fifteen".
VOWELS = (
    *("AA", "AE", "AH", "AO", "AW", "AX", "AY", "EH"),
    *("ER", "EY", "IH", "IY", "OW", "OY", "UH", "UW", "IY0"),
)
CONSONANTS = (
    *("B", "CH", "D", "DH", "F", "G", "HH", "JH", "K", "L", "M", "N"),
    *("NG", "P", "R", "S", "SH", "T", "TH", "V", "W", "Y", "Z", "ZH"),
)
PHONEMES = VOWELS + CONSONANTS

Pronunciation = tuple[str, ...]

_WEAK = {"AH0": "AX", "IY0": "IY0"}
# How a dictionary for lay readers writes the sounds that are not just their own letters.
_RESPELT = {
    **{"AA": "ah", "AE": "a", "AH": "u", "AO": "aw", "AW": "ow", "AX": "uh", "AY": "igh"},
    **{"EH": "e", "ER": "er", "EY": "ay", "IH": "i", "IY": "ee", "OW": "oh", "OY": "oy"},
    **{"UH": "uu", "UW": "oo", "IY0": "ee", "DH": "th", "HH": "h", "JH": "j"},
}


def unstressed(marked: list[str]) -> Pronunciation:
    """From cmudict's spelling of a pronunciation."""
    sounds = [_WEAK.get(sound) or sound.rstrip("012") for sound in marked]
    if marked[-1:] == ["IY2"]:  # its way with many a weak ending, such as that of "thirty"
        sounds[-1] = "IY0"
    return tuple(sounds)


def spelt(pronunciation: Pronunciation) -> str:
    """For a reader to check, and then to correct: `ke-tuhl (K EH T AX L)`."""
    vowels = [at for at, sound in enumerate(pronunciation) if sound in VOWELS]
    breaks = {max(after - 1, before + 1) for before, after in pairwise(vowels)}
    plain = "".join(
        "-" * (at in breaks) + _RESPELT.get(sound, sound.lower())
        for at, sound in enumerate(pronunciation)
    )
    return f"{plain} ({' '.join(pronunciation)})"
