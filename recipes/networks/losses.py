"""The losses of pretraining. Each is summed over the steps and the examples of a batch."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import torch  # pyright: ignore[reportMissingImports]
from numpy.typing import NDArray

from recipes.networks import dtw
from recipes.networks.keywords import keyword_loss
from recipes.networks.sampler import Batch, Labels
from stapes.acoustic.tdnn import Floats
from stapes.acoustic.units import (
    EMBEDDING,
    EMBEDDING_GAIN,
    PASSWORD_EMBEDDING,
    SILENCE,
    STATE_UNITS,
)

_SELF_NORMALISATION = 0.15
_EMBEDDING_REACH = 7  # The engine's 4-bit embedding values lie this far on each side of their zero.
_OVERFLOW_PENALTY = 0.002
_DITHER = 0.2
# A DTW distance becomes a logit that is 0 at the limit, and falls by 1 for each further nat.
_LIMIT_DISTANCE, _NAT_DISTANCE = 30.0, 4.0
_COMMON_THRESHOLD_WEIGHT = 0.3
_FEWEST_SPEECH_STEPS = 3
_IMPOSSIBLE = -1e4


@dataclass(frozen=True)
class LossWeights:
    voice_activity: float
    states: float
    keywords: float
    words: float
    speakers: float


def batch_loss(
    scores: torch.Tensor,
    batch: Batch,
    offsets: Floats,
    weights: LossWeights,
    random: np.random.Generator,
) -> tuple[torch.Tensor, dict[str, float]]:
    """The weighted loss for each example, and figures by which to follow the training.

    Adding `offsets` to the states' log posteriors gives the decoder's scores.
    """
    speech, counted = batch.frames.speech, torch.as_tensor(batch.frames.counted).to(scores)
    activity = torch.nn.functional.binary_cross_entropy_with_logits(
        scores[..., 0], torch.as_tensor(speech).to(scores), counted, reduction="sum"
    )
    states, cross_entropy = state_loss(scores[..., STATE_UNITS], batch.frames.states, counted)
    total = weights.voice_activity * activity + weights.states * states
    figures = {"voice_activity": activity.item() / speech.size, "states": cross_entropy}
    if weights.keywords:
        singles = slice(batch.word_examples.start)
        decoded = scores[:, singles, STATE_UNITS] + torch.as_tensor(offsets).to(scores)
        loss, figures["keyword_errors"] = keyword_loss(
            decoded, batch.frames.states[:, singles], random
        )
        total = total + weights.keywords * loss
    for name, weight, examples, units, labels in (
        ("word_errors", weights.words, batch.word_examples, EMBEDDING, batch.words),
        (
            "speaker_errors",
            weights.speakers,
            batch.speaker_examples,
            PASSWORD_EMBEDDING,
            batch.speakers,
        ),
    ):
        if len(labels):
            embeddings = EMBEDDING_GAIN * scores[:, examples, units]
            loss, figures[name] = contrastive_loss(embeddings, speech[:, examples], labels, random)
            total = total + weight * loss
    return total / speech.shape[1], figures


def state_loss(
    scores: torch.Tensor, states: NDArray[np.integer], counted: torch.Tensor
) -> tuple[torch.Tensor, float]:
    """Cross-entropy over the HMM states, and its mean over the frames whose state is known.

    A frame of unknown speech may be any state but silence. The chip has no time for a softmax, so
    a penalty on the log of the normaliser makes the scores log posteriors by themselves.
    """
    labels = torch.as_tensor(states, device=scores.device).long()
    known = labels >= SILENCE
    any_speech = scores[..., SILENCE + 1 :].logsumexp(-1, keepdim=True)
    normaliser = torch.logaddexp(any_speech, scores[..., SILENCE : SILENCE + 1])
    losses = normaliser - torch.where(known, scores.gather(-1, labels.clamp(min=0)), any_speech)
    total = (losses.mean(-1) * counted).sum() + _SELF_NORMALISATION * normaliser.square().sum()
    return total, losses[known].mean().item()


def contrastive_loss(
    embeddings: torch.Tensor, speech: NDArray[np.bool_], labels: Labels, random: np.random.Generator
) -> tuple[torch.Tensor, float]:
    """A loss that brings each example nearer to its pair, by DTW, than to any of another label.

    It also returns the share of examples for which another label was the nearer.
    """
    device = embeddings.device
    clipped = embeddings.clamp(-_EMBEDDING_REACH, _EMBEDDING_REACH)
    dither = torch.as_tensor(random.uniform(-_DITHER, _DITHER, clipped.shape)).to(clipped)
    whole = clipped + ((clipped + dither).round() - clipped).detach()
    # A template holds only the steps of speech, so move those to the front.
    order = torch.as_tensor(np.argsort(~speech, 0, kind="stable"), device=device)
    sequences = whole.take_along_dim(order[..., None], 0).transpose(0, 1)
    lengths = speech.sum(0)
    distances: Any = _DtwDistances.apply(sequences, lengths)
    logits = (_LIMIT_DISTANCE - distances) / _NAT_DISTANCE

    examples = np.arange(len(labels))
    usable = np.minimum(lengths, lengths[examples ^ 1]) >= _FEWEST_SPEECH_STEPS
    is_rival = torch.as_tensor((labels[:, None] != labels) & usable, device=device)
    rivals = logits.masked_fill(~is_rival, _IMPOSSIBLE)[usable]
    own, any_rival = logits[examples, examples ^ 1][usable], rivals.logsumexp(1)
    softplus = torch.nn.functional.softplus
    # One threshold must serve every word, so each logit must also be on the right side of 0.
    sides = softplus(any_rival) + softplus(-own)
    loss = (softplus(any_rival - own) + _COMMON_THRESHOLD_WEIGHT * sides).sum()
    overflow = (embeddings.abs() - _EMBEDDING_REACH).relu().sum()
    errors = (rivals.amax(1) > own).sum().item() / max(int(usable.sum()), 1)
    return loss + _OVERFLOW_PENALTY * overflow, errors


class _DtwDistances(torch.autograd.Function):
    """The DTW distance between each two sequences. It runs on the CPU, whatever the device."""

    @staticmethod
    def forward(ctx: Any, sequences: torch.Tensor, lengths: Labels) -> torch.Tensor:  # noqa: ANN401
        ctx.arguments = sequences.detach().cpu().contiguous().numpy(), lengths
        return torch.as_tensor(dtw.distances(*ctx.arguments)).to(sequences)

    @staticmethod
    def backward(ctx: Any, *gradients: torch.Tensor) -> tuple[torch.Tensor, None]:  # noqa: ANN401
        (of_distances,) = gradients
        sequences, lengths = ctx.arguments
        found = dtw.gradients(sequences, lengths, of_distances.cpu().numpy())
        return torch.as_tensor(found).to(of_distances), None
