# pyright: reportMissingImports=false
"""Trains the adapters on a speaker's examples, and measures them on examples that are held out."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch

from stapes.dictation.acoustic import AcousticModel
from stapes.dictation.adapters import Adapters
from stapes.dictation.readings import Example
from stapes.dictation.search import Search
from stapes.errors import StapesError
from stapes.progress import Progress
from stapes.report.word_errors import edits, readings
from stapes.sound.files import RATE

LEAST_SENTENCES = 10

_HOLD_OUT_EVERY = 4
_EPOCHS = 2
_LEARNING_RATE = 1e-3
_WARM_UP_STEPS = 5
_LOSS_SCALE = 0.01  # so that only an example with many errors has its gradient clipped
_MASKED_SHARE, _MASK_FRAMES = 0.1, 4
_DROPOUT = 0.1


class Errors(NamedTuple):
    words: int
    loss: float  # CTC's, in nats


@dataclass(frozen=True)
class Outcome:
    """What learning did for the held-out sentences. There are `adapters` only if it helped."""

    adapters: Adapters | None
    held_words: int
    before: Errors
    after: Errors


class _Encoded(NamedTuple):
    features: torch.Tensor  # from the convolutions, which no adapter changes
    text: str


def learn(
    model: AcousticModel, search: Search, examples: Sequence[Example], progress: Progress
) -> Outcome:
    """Learn a voice. That has helped if it lowers both the held-out word errors and their loss."""
    if len(examples) < LEAST_SENTENCES:
        raise StapesError(
            f"found {len(examples)} sentence(s) that were read as they are written, and learning a "
            f"voice needs {LEAST_SENTENCES} or more: read more of the script, in a quiet room"
        )
    held = examples[_HOLD_OUT_EVERY // 2 :: _HOLD_OUT_EVERY]
    training = [own for own in examples if all(own.text != other.text for other in held)]
    if not training:
        raise StapesError("learning a voice needs different sentences, and these are all alike")
    words = sum(len(own.text.split()) for own in held)
    with progress("Measuring", len(held)) as advance:
        checks = list(_encode(model, held, advance))
        before = _errors(model, search, checks)
    if not before.words:
        return Outcome(None, words, before, before)

    seconds = sum(len(own.samples) for own in training) / RATE
    adapters = Adapters(model)
    with progress(f"Learning from {seconds:.0f} s", len(training) * (_EPOCHS + 1)) as advance:
        encoded = list(_encode(model, training, advance))
        with adapters.attached():
            for _ in _steps(model, adapters, encoded):
                advance()
            after = _errors(model, search, checks)
    helped = after.words < before.words and after.loss < before.loss
    return Outcome(adapters if helped else None, words, before, after)


def _steps(model: AcousticModel, adapters: Adapters, examples: list[_Encoded]) -> Iterator[None]:
    random = np.random.default_rng(0)
    order = np.concatenate([random.permutation(len(examples)) for _ in range(_EPOCHS)])
    optimiser = torch.optim.Adam(adapters.parameters(), betas=(0.9, 0.98))
    encoder = model.network.base_model.encoder
    for step, at in enumerate(order):
        share = min(1, (step + 1) / _WARM_UP_STEPS, 2 * (1 - step / len(order)))
        optimiser.param_groups[0]["lr"] = _LEARNING_RATE * share
        optimiser.zero_grad()
        with encoder.register_forward_pre_hook(lambda _, own: (_masked(own[0], random), *own[1:])):
            scores = _scores(model, examples[at])
        (_LOSS_SCALE * _loss(model, scores, examples[at].text)).backward()
        torch.nn.utils.clip_grad_norm_(adapters.parameters(), 1)
        optimiser.step()
        yield


def _masked(features: torch.Tensor, random: np.random.Generator) -> torch.Tensor:
    """Hide some runs of frames and some single features, so that few examples teach more."""
    frames = features.shape[1]
    kept = (random.random(features.shape) >= _DROPOUT) / (1 - _DROPOUT)
    for start in random.integers(
        frames, size=random.poisson(_MASKED_SHARE * frames / _MASK_FRAMES)
    ):
        kept[:, start : start + _MASK_FRAMES] = 0
    return features * torch.from_numpy(kept).to(features.dtype)


def _encode(
    model: AcousticModel, examples: Sequence[Example], advance: Callable[[], object]
) -> Iterator[_Encoded]:
    for example in examples:
        waveform = model.waveform(example.samples)
        yield _Encoded(model.network.base_model.feature_extractor(waveform), example.text)
        advance()


def _scores(model: AcousticModel, example: _Encoded) -> torch.Tensor:
    with _without_convolutions(model):
        return model.merged(model.network(example.features).logits[0])


@contextmanager
def _without_convolutions(model: AcousticModel) -> Iterator[None]:
    base = model.network.base_model
    convolutions, base.feature_extractor = base.feature_extractor, torch.nn.Identity()
    try:
        yield
    finally:
        base.feature_extractor = convolutions


def _loss(model: AcousticModel, scores: torch.Tensor, text: str) -> torch.Tensor:
    columns = torch.tensor(model.alphabet.columns(text))
    lengths = torch.tensor(len(scores)), torch.tensor(len(columns))
    return torch.nn.functional.ctc_loss(
        scores, columns, *lengths, reduction="sum", zero_infinity=True
    )


def _errors(model: AcousticModel, search: Search, examples: list[_Encoded]) -> Errors:
    words, loss = 0, 0.0
    for example in examples:
        with torch.no_grad():
            scores = _scores(model, example)
        heard = " ".join(word.text for word in search.words(scores.numpy()))
        words += sum(edits(readings(example.text)[0], readings(heard)[0]))
        loss += float(_loss(model, scores, example.text))
    return Errors(words, loss)
