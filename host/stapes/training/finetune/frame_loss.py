"""The gradients of the losses that judge the network one step at a time."""

import numpy as np
from numpy.typing import NDArray

from stapes.acoustic.tdnn import Floats
from stapes.acoustic.units import EMBEDDING, SILENCE, STATE_UNITS

_SPEECH_WEIGHT = 0.03
_EMBEDDING_ANCHOR = 0.02


def state_gradients(scores: Floats, states: NDArray[np.integer]) -> tuple[Floats, float]:
    """Return the gradients and the mean of the cross-entropy loss on the HMM states.

    The chip has no time for a softmax, so an extra term makes the scores self-normalising: each is
    a log posterior as it stands. A frame labelled UNKNOWN may be any state but silence.
    """
    highest = scores.max(2, keepdims=True)
    probabilities = np.exp(scores - highest)
    total = probabilities.sum(2, keepdims=True)
    probabilities /= total
    wanted = probabilities * (states < SILENCE).mean(2, keepdims=True, dtype=np.float32)
    wanted /= 1.0001 - probabilities[..., [SILENCE]]
    wanted[..., SILENCE] = 0
    step, example = np.indices(states.shape[:2])
    for state in states.transpose(2, 0, 1):
        wanted[step, example, state] += (state >= SILENCE) / np.float32(states.shape[2])
    loss = -np.log(
        np.take_along_axis(probabilities, states.astype(int), 2)[states >= SILENCE] + 1e-9
    )
    return probabilities * (1 + 0.3 * (highest + np.log(total))) - wanted, float(loss.mean())


def anchor_gradients(
    scores: Floats, before: Floats, speech: NDArray[np.bool_], weight: float
) -> Floats:
    """Return the gradients that hold the outputs to their values `before` fine-tuning.

    They act on the embedding and, scaled by `weight`, on the posteriors of the HMM states.
    """
    gradients = np.zeros_like(scores)
    drift = np.clip(scores[..., EMBEDDING] - before[..., EMBEDDING], -1, 1)
    gradients[..., EMBEDDING] = _EMBEDDING_ANCHOR * drift * speech[..., None]
    now, then = (np.exp(np.minimum(own[..., STATE_UNITS], 1)) for own in (scores, before))
    gradients[..., STATE_UNITS] = weight * (now - then)
    return gradients


def voice_activity_gradients(scores: Floats, speech: NDArray[np.bool_]) -> Floats:
    """Return the gradients of the logistic loss on the unit that detects voice activity."""
    return _SPEECH_WEIGHT * (0.5 + 0.5 * np.tanh(scores / 2) - speech)
