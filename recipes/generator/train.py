"""The stage that trains the generator's network by flow matching."""

import io
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch  # pyright: ignore[reportMissingImports]

from recipes.generator import network
from recipes.generator.aligned import load_aligned
from recipes.generator.voices import UNUSED, gains, voices_of
from recipes.stages import Output
from stapes.generator.speech import CENTRE, FLOOR, SPREAD
from stapes.storage import write_whole

WEIGHTS = "weights.npz"

_STRETCHES, _STRETCH_FRAMES = 40, 96  # in a batch
_MATRIX_RATE, _OTHER_RATE = 0.003, 0.004
_WARM_UP_BATCHES, _DECAY_SHARE = 100, 0.6
_SAVE_EVERY = 500


def train(
    folder: Path, aligned: Output, speakers: Sequence[str | None], batches: int, device: str
) -> None:
    """`speakers` has an item for each utterance that was given to the stage `aligned`."""
    data = load_aligned(aligned.folder)
    voices = voices_of(data, [speakers[number] for number in data.numbers])
    gain, starts = gains(data), data.starts
    # A voice is drawn in proportion to the square root of how much it says.
    frames_of_voice = np.bincount(voices - UNUSED, data.lengths)[voices - UNUSED]
    shares = data.lengths / np.sqrt(frames_of_voice) * (voices != UNUSED)
    cumulative = shares.cumsum() / shares.sum()

    torch.manual_seed(0)
    weights = network.initial_weights(voices.max() + 1)
    weights = {name: value.to(device).requires_grad_() for name, value in weights.items()}
    optimisers = _optimisers(weights)
    first = _resume(folder / "state.pt", weights, optimisers)
    recent = []
    for batch in range(first, batches):
        random = np.random.default_rng(batch)
        chosen = np.searchsorted(cumulative, random.random(_STRETCHES))
        lengths = data.lengths[chosen, None]
        # A stretch may hang over either end, so that an utterance's edges are seen often enough.
        offsets = random.integers(-8, np.maximum(lengths - _STRETCH_FRAMES, 0) + 8)
        places = offsets + np.arange(_STRETCH_FRAMES)
        at = starts[chosen, None] + np.clip(places, 0, lengths - 1)
        speech = np.maximum(data.energies[at] + gain[chosen, None, None], FLOOR)
        speech = (speech + random.uniform(-0.5, 0.5, speech.shape) - CENTRE) / SPREAD
        noise = random.standard_normal(speech.shape)
        times = (random.permutation(_STRETCHES) + random.random(_STRETCHES)) / _STRETCHES
        states, own_voices, mixed, times, wanted, real = (
            torch.as_tensor(array, device=device)
            for array in (
                data.states[at].astype(np.int64),
                voices[chosen],
                (noise + times[:, None, None] * (speech - noise)).astype(np.float32),
                times.astype(np.float32),
                (speech - noise).astype(np.float32),
                ((places >= 0) & (places < lengths))[..., None],
            )
        )
        short = {name: value.bfloat16() for name, value in weights.items()}
        found = network.velocity(short, states, own_voices, mixed.bfloat16(), times)
        loss = ((found.float() - wanted).square() * real).mean()
        loss.backward()
        pace = min((batch + 1) / _WARM_UP_BATCHES, 1, (1 - batch / batches) / _DECAY_SHARE)
        for optimiser, rate in zip(optimisers, (_MATRIX_RATE, _OTHER_RATE), strict=True):
            optimiser.param_groups[0]["lr"] = rate * pace
            optimiser.step()
            optimiser.zero_grad()
        recent.append(loss.item())
        if (batch + 1) % _SAVE_EVERY == 0:
            _save(folder / "state.pt", weights, optimisers, batch + 1)
            print(f"batch {batch + 1:,} of {batches:,}: loss {np.mean(recent):.4f}", flush=True)
            recent.clear()
    arrays = {name: value.detach().cpu().numpy() for name, value in weights.items()}
    np.savez(file := io.BytesIO(), **arrays)  # pyright: ignore[reportArgumentType]
    write_whole(folder / WEIGHTS, file.getvalue())


def _optimisers(weights: network.Weights) -> list[torch.optim.Optimizer]:
    """Muon for the hidden layers' matrices, and AdamW for the embeddings and the rest."""
    hidden = ("encod", "decoder", "projection", "modulation")
    matrices = {
        name for name, value in weights.items() if name.startswith(hidden) and value.dim() > 1
    }
    return [
        torch.optim.Muon(
            [weights[name] for name in sorted(matrices)],
            weight_decay=0.02,
            adjust_lr_fn="match_rms_adamw",
        ),
        torch.optim.AdamW([weights[name] for name in sorted(weights.keys() - matrices)]),
    ]


def _save(
    path: Path, weights: network.Weights, optimisers: Sequence[torch.optim.Optimizer], done: int
) -> None:
    torch.save((weights, [one.state_dict() for one in optimisers], done), file := io.BytesIO())
    write_whole(path, file.getvalue())


def _resume(
    path: Path, weights: network.Weights, optimisers: Sequence[torch.optim.Optimizer]
) -> int:
    """Load the last checkpoint, if there is one, and return how many batches it had done."""
    if not path.exists():
        return 0
    saved, states, done = torch.load(path, map_location="cpu")
    for name, value in weights.items():
        value.data.copy_(saved[name])
    for optimiser, state in zip(optimisers, states, strict=True):
        optimiser.load_state_dict(state)
    return done
