"""The endings -teen and -ty, which have output units of their own in a grammar.

By its phonemes, "forty minutes" also fits "fourteen minutes", whose N can pass for the start of the
M. These units are trained on such pairs to tell them apart, as `recipes.endings` describes.
"""

from functools import cache

from stapes.acoustic.units import NEIGHBOUR_SHIFT, NEIGHBOURS
from stapes.rom.graph import Chain
from stapes.toolchain.source import layout
from stapes.vocabulary.lexicon import pronunciations
from stapes.vocabulary.numbers import cardinal
from stapes.vocabulary.phonemes import Pronunciation

PAIRS = tuple((10 + digit, 10 * digit) for digit in range(3, 10))
# The units are for the states of T IY N, those of T IY, and those of a -ty whose T is not said.
_TEEN, _TY, _SLURRED = range(6), range(6, 10), range(10, 14)
ENDING_UNITS = _SLURRED.stop
# The length of the nasal sound is the surest sign of a -teen, so its N must last for two steps.
_UNSKIPPABLE = _TEEN[-2:]


def ending_units(way: Pronunciation) -> range:
    """The units of a pronunciation's last HMM states, if it is one of those numbers."""
    if way not in _numbers():
        return range(0)
    return _TEEN if way[-1] == "N" else _TY if way[-2] == "T" else _SLURRED


def with_ending(way: Pronunciation, chain: Chain) -> Chain:
    """Put the units of a pronunciation's ending, if it has one, in place of its last contexts."""
    units = ending_units(way)
    stem = len(chain) - len(units)
    return chain[:stem] + tuple(
        state & layout.STATE_UNIT
        | layout.STATE_SKIPPABLE * (own not in _UNSKIPPABLE)
        | NEIGHBOURS + own << NEIGHBOUR_SHIFT
        for state, own in zip(chain[stem:], units, strict=True)
    )


@cache
def _numbers() -> frozenset[Pronunciation]:
    return frozenset(way for pair in PAIRS for n in pair for way in pronunciations(cardinal(n)))
