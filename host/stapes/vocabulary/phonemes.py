"""The sounds of English that the base network knows."""

# cmudict's, without stress. AX is its AH0: the weak vowel of "about", unlike that of "up".
VOWELS = (
    *("AA", "AE", "AH", "AO", "AW", "AX", "AY", "EH"),
    *("ER", "EY", "IH", "IY", "OW", "OY", "UH", "UW"),
)
CONSONANTS = (
    *("B", "CH", "D", "DH", "F", "G", "HH", "JH", "K", "L", "M", "N"),
    *("NG", "P", "R", "S", "SH", "T", "TH", "V", "W", "Y", "Z", "ZH"),
)
PHONEMES = VOWELS + CONSONANTS

Pronunciation = tuple[str, ...]


def unstressed(marked: list[str]) -> Pronunciation:
    """From cmudict's spelling of a pronunciation."""
    return tuple("AX" if sound == "AH0" else sound.rstrip("012") for sound in marked)
