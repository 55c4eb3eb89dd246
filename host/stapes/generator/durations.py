"""How long each phoneme lasts: a log-normal model whose mean is linear in the phoneme's context."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from stapes.acoustic.units import hmm_states
from stapes.vocabulary.phonemes import PHONEMES, VOWELS, Pronunciation

# Words that are said with no pause between them.
BreathGroup = Sequence[Pronunciation]

_VOICELESS = ("CH", "F", "HH", "K", "P", "S", "SH", "T", "TH")
_CONTEXTS = 9
FEATURES = 2 * len(PHONEMES) + 2 * _CONTEXTS


def contexts(group: BreathGroup) -> NDArray[np.float32]:
    """The model's inputs for each phoneme of a breath group: [phonemes, FEATURES]."""
    sounds = [(sound, at, len(word)) for word in group for at, sound in enumerate(word)]
    is_vowel = [sound in VOWELS for sound, _, _ in sounds]
    last_vowel = max((n for n, vowel in enumerate(is_vowel) if vowel), default=0)
    rows = np.zeros((len(sounds), FEATURES), np.float32)
    for n, (sound, at, word_length) in enumerate(sounds):
        following = sounds[n + 1][0] if n + 1 < len(sounds) else None
        rows[n, PHONEMES.index(sound)] = 1
        # Each phoneme is lengthened by its own amount in the last syllable before a pause.
        rows[n, len(PHONEMES) + PHONEMES.index(sound)] = n >= last_vowel
        rows[n, 2 * len(PHONEMES) + _CONTEXTS * is_vowel[n] :][:_CONTEXTS] = (
            n == 0,
            following is None,
            at == 0,
            at == word_length - 1,
            math.log(word_length),
            math.log(len(sounds)),
            n > 0 and not is_vowel[n - 1],
            following is not None and not is_vowel[n + 1],
            following in _VOICELESS,
        )
    return rows


@dataclass(frozen=True, eq=False)
class Durations:
    weights: NDArray[np.floating]  # from `contexts` to the mean of the log of the frames
    spreads: NDArray[np.floating]  # for each phoneme, the standard deviation of that log

    def states(
        self, group: BreathGroup, slowness: float, random: np.random.Generator
    ) -> NDArray[np.int8]:
        """An HMM state for each frame. `slowness` multiplies every duration."""
        rows = contexts(group)
        spreads = rows[:, : len(PHONEMES)] @ self.spreads
        logs = rows @ self.weights + spreads * random.standard_normal(len(rows)).clip(-2, 2)
        frames = np.maximum(slowness * np.exp(logs) + random.random(len(rows)), 2).astype(int)
        # As in an alignment, a phoneme's first state has the middle frame if there is one.
        counts = np.column_stack([frames - frames // 2, frames // 2]).ravel()
        return np.repeat(hmm_states(sum(group, ())), counts).astype(np.int8)
