"""Recordings whose sounds are known frame by frame, and scenes made from any stretch of them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from stapes.engine import features
from stapes.engine.source import layout
from stapes.training import scenes
from stapes.training.align import HALVES, SILENCE
from stapes.training.network import Floats, Network
from stapes.training.pool import Indices, PoolBuilder
from stapes.training.takes import Take

STEPS = 28

# A pretrained network's output units, after the one for speech.
SKETCH = slice(1, 1 + layout.SKETCH_UNITS)
PASSWORD_SKETCH = slice(SKETCH.stop, SKETCH.stop + layout.SKETCH_UNITS)
PHONES = slice(PASSWORD_SKETCH.stop, PASSWORD_SKETCH.stop + HALVES)
SKETCH_GAIN = 4  # nibbles to a unit of score
SKETCH_ZERO = layout.MAX_SKETCH / 2 / SKETCH_GAIN

# The network is asked about frames this far back, so that it has heard a little of what follows.
SPEECH_LAG_FRAMES, HALF_LAG_FRAMES = 2, 3

_LEAD_FRAMES = 24
_WARP_KNOTS = 6
_SPEECH_WEIGHT = 0.03
_SKETCH_ANCHOR = 0.02
_SILENCE_PRIOR = 2.0  # lessons hold far more of it than of any half

CAST = np.dtype(
    [
        ("recording", int),
        ("variant", int),
        # Frames of the recording as it was made: those to stage, and those that may be heard.
        ("start", int),
        ("stop", int),
        ("first", int),
        ("end", int),
        ("pace", float),
        ("noisy", float),  # the chance of noise
        ("shift", int),  # frames by which to stage something later, at the same gain
    ]
)


@dataclass(frozen=True)
class Staged:
    inputs: NDArray[np.uint8]  # [steps and the network's memory, scenes, inputs]
    halves: NDArray[np.int8]  # [steps, scenes, the step's frames]
    speech: NDArray[np.bool_]  # [steps, scenes]


class Spoken:
    def __init__(
        self,
        recordings: Sequence[Sequence[Take]],
        halves: Sequence[NDArray[np.int8]],
        noise: Sequence[Sequence[Take]],
    ) -> None:
        """`halves` label the first take of each recording."""
        builder = PoolBuilder()
        self._takes = builder.add_whole(recordings)
        self._noise = builder.add_whole(noise).ravel()
        self._pool = builder.pool()
        self._halves = np.concatenate(halves)
        self.lengths: Indices = np.array([len(own) for own in halves])
        self._halves_at = self.lengths.cumsum() - self.lengths
        self._energy = np.concatenate([[0], self._pool.power.cumsum(dtype=np.float64)])

    def stage(
        self, cast: np.ndarray, tones: Floats, memory_steps: int, random: np.random.Generator
    ) -> Staged:
        """A scene for each row of `cast`, through a microphone with one of `tones`."""
        count, stride = len(cast), layout.STEP_FRAMES
        seen, room = STEPS + memory_steps, stride * STEPS
        frames = _LEAD_FRAMES + stride * seen
        column = {name: cast[name][:, None] for name in CAST.names or ()}

        knots = np.abs(np.linspace(0, _WARP_KNOTS - 1, frames) - np.arange(_WARP_KNOTS)[:, None])
        warp = random.normal(0, 0.12, (count, _WARP_KNOTS)) @ np.maximum(1 - knots, 0)
        times = (column["pace"] * np.exp(warp)).cumsum(1)
        earliest, latest = times[:, [-room - 1]], times[:, [-HALF_LAG_FRAMES - 2]]
        spare = latest - earliest - (column["stop"] - column["start"])
        times += column["start"] + column["shift"] - earliest - spare * random.random((count, 1))
        heard = (times >= column["first"]) & (times <= column["end"] - 1)

        first, _, _, end = self._pool.pieces[self._takes[cast["recording"], cast["variant"]]].T
        stretch = (end - first - 1) / (self.lengths[cast["recording"]] - 1)
        places = np.where(heard, first[:, None] + times * stretch[:, None] - 1e-6, -1)
        low, high = (first + (cast[edge] * stretch).astype(int) for edge in ("start", "stop"))
        power = (self._energy[high] - self._energy[low]) / np.maximum(high - low, 1)
        loudness = random.uniform(70, 160, count)
        gains = (loudness - 20 * np.log10(power + 1e3))[:, None] + tones
        noise = np.where(
            random.random(count) < cast["noisy"], random.choice(self._noise, count), -1
        )
        under = loudness - random.triangular(8, 30, 100, count)
        levels = scenes.render(self._pool, places, gains.astype(np.float32), noise, under, random)

        at = self._halves_at[column["recording"]] + (times + 0.5).astype(int)
        halves = np.where(heard, self._halves[at * heard], SILENCE).astype(np.int8)

        def lagged(lag: int) -> NDArray[np.int8]:
            return halves[:, -room - lag : -lag].reshape(count, STEPS, stride).transpose(1, 0, 2)

        inputs = features.inputs(levels)[:, -seen:].transpose(1, 0, 2)
        speech = (lagged(SPEECH_LAG_FRAMES) != SILENCE).any(2)
        return Staged(inputs, np.ascontiguousarray(lagged(HALF_LAG_FRAMES)), speech)


def half_logs(network: Network, take: Take, is_word: bool) -> Floats:
    """How likely each half is at each frame of a take, for aligning it."""
    stride, memory = layout.STEP_FRAMES, network.shape.memory_steps
    lead = stride * memory + HALF_LAG_FRAMES
    padded = np.pad(take.levels, ((lead, 2 * stride + HALF_LAG_FRAMES), (0, 0)))
    # One run starts a frame after the other, so that between them every frame has a step.
    runs = features.inputs(np.stack([padded[:-1], padded[1:]]))
    scores = network.run(runs.transpose(1, 0, 2)).scores[..., PHONES].reshape(-1, HALVES)
    logs = scores[2 * HALF_LAG_FRAMES :][: len(take.levels)]
    logs[:, SILENCE] += silence_bias(take, is_word) - _SILENCE_PRIOR
    return logs


def silence_bias(take: Take, is_word: bool) -> Floats:
    """What loudness says for silence at each frame, in nats. It is surer of a single word."""
    quiet = np.logical_not(ndimage.binary_dilation(take.speech, iterations=4))
    loud = np.asarray(ndimage.binary_erosion(take.speech))
    return ((8 if is_word else 3) * quiet - 2.5 * loud).astype(np.float32)


def judge_halves(scores: Floats, halves: NDArray[np.int8]) -> tuple[Floats, float]:
    """The slopes and the mean of a loss that makes each score the log of its half's chance.

    The chip has no time for a softmax, so the scores must add up to 1 by themselves.
    """
    highest = scores.max(2, keepdims=True)
    chances = np.exp(scores - highest)
    total = chances.sum(2, keepdims=True)
    chances /= total
    wanted = chances * (halves < SILENCE).mean(2, keepdims=True, dtype=np.float32)
    wanted /= 1.0001 - chances[..., [SILENCE]]
    wanted[..., SILENCE] = 0
    step, scene = np.indices(halves.shape[:2])
    for half in halves.transpose(2, 0, 1):
        wanted[step, scene, half] += (half >= SILENCE) / np.float32(halves.shape[2])
    loss = -np.log(np.take_along_axis(chances, halves.astype(int), 2)[halves >= SILENCE] + 1e-9)
    return chances * (1 + 0.3 * (highest + np.log(total))) - wanted, float(loss.mean())


def anchor(scores: Floats, before: Floats, speech: NDArray[np.bool_], weight: float) -> Floats:
    """The slopes that hold the sketches, and with `weight` the halves, to what they were."""
    slopes = np.zeros_like(scores)
    drift = np.clip(scores[..., SKETCH] - before[..., SKETCH], -1, 1)
    slopes[..., SKETCH] = _SKETCH_ANCHOR * drift * speech[..., None]
    now, then = (np.exp(np.minimum(own[..., PHONES], 1)) for own in (scores, before))
    slopes[..., PHONES] = weight * (now - then)
    return slopes


def judge_speech(scores: Floats, speech: NDArray[np.bool_]) -> Floats:
    """The slopes for the unit that tells speech from other sound."""
    return _SPEECH_WEIGHT * (0.5 + 0.5 * np.tanh(scores / 2) - speech)
