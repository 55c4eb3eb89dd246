"""Recordings with an HMM state for each frame, and augmented examples of any stretch of them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from stapes.acoustic.tdnn import Floats
from stapes.acoustic.units import SILENCE, SPEECH_LAG_FRAMES, STATE_LAG_FRAMES
from stapes.frontend import features
from stapes.toolchain.source import layout
from stapes.training.data import augment
from stapes.training.data.generated import wavered
from stapes.training.data.pool import Indices, PoolBuilder
from stapes.training.data.segments import Segment

STEPS = 28

_LEAD_FRAMES = 24
_WARP_KNOTS = 6
_STRETCH_FRAMES = 40
# Faint talk whose loudest band comes this near to the reference level can pass for the speaker.
_LIFTED_INPUT = layout.MAX_INPUT - 16

# A row of this type says how to make one augmented example.
EXAMPLE_PLAN = np.dtype(
    [
        ("recording", int),
        ("variant", int),
        # These count frames of the original recording. The example is placed around the stretch
        # from start to stop, and anything outside the stretch from first to end is silenced.
        ("start", int),
        ("stop", int),
        ("first", int),
        ("end", int),
        ("pace", float),
        ("noisy", float),  # the probability that noise is added
        ("shift", int),  # frames by which to move the stretch later, at the same gain
    ]
)


@dataclass(frozen=True)
class LabelledBatch:
    """A batch of network inputs, with their target HMM states and voice activity."""

    inputs: NDArray[np.uint8]  # [steps and the network's memory, examples, inputs]
    states: NDArray[np.integer]  # [steps, examples, the step's frames]
    speech: NDArray[np.bool_]  # [steps, examples]
    # False where the level follower has lifted faint talk to the level of a near speaker. Nothing
    # in the inputs then shows that it should be taken for silence.
    counted: NDArray[np.bool_]


class LabelledSpeech:
    """Holds aligned recordings and noise, and makes batches of augmented examples from them."""

    def __init__(
        self,
        recordings: Sequence[Sequence[Segment]],
        states: Sequence[NDArray[np.integer]],
        noise: Sequence[Sequence[Segment]],
        talk: Sequence[int] = (),
    ) -> None:
        """Each recording is a list of variants, and `states` labels the frames of the first.

        The recordings whose numbers are in `talk` are also used as faint talk behind others.
        """
        builder = PoolBuilder()
        self._segments = builder.add_whole(recordings)
        self._noise = builder.add_whole(noise).ravel()
        self._talk = self._segments[list(talk)].ravel()
        self._pool = builder.pool()
        self._states = np.concatenate(states)
        self.lengths: Indices = np.array([len(own) for own in states])
        self._states_at = self.lengths.cumsum() - self.lengths
        self._energy = np.concatenate([[0], self._pool.power.cumsum(dtype=np.float64)])

    def draw_stretches(
        self,
        recordings: Indices,
        variants: Indices,
        noisy: float,
        memory_steps: int,
        random: np.random.Generator,
        wavers: bool,
    ) -> LabelledBatch:
        """Make an example from a random stretch of each of these recordings, at a random pace."""
        planned = np.zeros(count := len(recordings), EXAMPLE_PLAN)
        planned["recording"], planned["variant"] = recordings, variants
        planned["end"] = self.lengths[recordings]
        planned["start"] = random.integers(np.maximum(planned["end"] - _STRETCH_FRAMES, 1))
        planned["stop"] = np.minimum(planned["start"] + _STRETCH_FRAMES, planned["end"])
        planned["pace"], planned["noisy"] = np.exp(random.normal(0, 0.12, count)), noisy
        responses = augment.responses(count, random)
        return self.draw_batch(planned, responses, memory_steps, random, wavers)

    def draw_batch(
        self,
        planned: np.ndarray,
        responses: Floats,
        memory_steps: int,
        random: np.random.Generator,
        wavers: bool = False,
    ) -> LabelledBatch:
        """Make an example for each row of `planned`, with that row of microphone `responses`.

        Generated speech needs the further variation that `wavers` turns on.
        """
        count, stride = len(planned), layout.STEP_FRAMES
        seen, room = STEPS + memory_steps, stride * STEPS
        frames = _LEAD_FRAMES + stride * seen
        column = {name: planned[name][:, None] for name in EXAMPLE_PLAN.names or ()}

        knots = np.abs(np.linspace(0, _WARP_KNOTS - 1, frames) - np.arange(_WARP_KNOTS)[:, None])
        warp = random.normal(0, 0.12, (count, _WARP_KNOTS)) @ np.maximum(1 - knots, 0)
        times = (column["pace"] * np.exp(warp)).cumsum(1)
        earliest, latest = times[:, [-room - 1]], times[:, [-STATE_LAG_FRAMES - 2]]
        spare = latest - earliest - (column["stop"] - column["start"])
        times += column["start"] + column["shift"] - earliest - spare * random.random((count, 1))
        heard = (times >= column["first"]) & (times <= column["end"] - 1)

        first, _, _, end = self._pool.pieces[
            self._segments[planned["recording"], planned["variant"]]
        ].T
        stretch = (end - first - 1) / (self.lengths[planned["recording"]] - 1)
        places = np.where(heard, first[:, None] + times * stretch[:, None] - 1e-6, -1)
        low, high = (first + (planned[edge] * stretch).astype(int) for edge in ("start", "stop"))
        power = (self._energy[high] - self._energy[low]) / np.maximum(high - low, 1)
        loudness = random.uniform(70, 160, count)
        gains = (loudness - 20 * np.log10(power + 1e3))[:, None] + responses
        noise = np.where(
            random.random(count) < planned["noisy"], random.choice(self._noise, count), -1
        )
        under = loudness - random.triangular(8, 30, 100, count)
        faint = random.random(count) < augment.FAINT_TALK * planned["noisy"] * bool(len(self._talk))
        noise[faint] = random.choice(self._talk, faint.sum())
        under[faint] = loudness[faint] - random.triangular(*augment.FAINT_TALK_UNDER, faint.sum())
        energies = augment.render(
            self._pool, places, gains.astype(np.float32), noise, under, random
        )

        at = self._states_at[column["recording"]] + (times + 0.5).astype(int)
        states = np.where(heard, self._states[at * heard], SILENCE)

        def lagged(lag: int) -> NDArray[np.integer]:
            return states[:, -room - lag : -lag].reshape(count, STEPS, stride).transpose(1, 0, 2)

        energies = wavered(energies, random) if wavers else energies
        inputs = features.inputs(energies)[:, -seen:].transpose(1, 0, 2)
        speech = (lagged(SPEECH_LAG_FRAMES) != SILENCE).any(2)
        begun = np.maximum.accumulate(states != SILENCE, 1)[:, -room::stride].T
        lifted = faint & (~begun | (inputs[-STEPS:].max(2) > _LIFTED_INPUT))
        targets = np.ascontiguousarray(lagged(STATE_LAG_FRAMES))
        return LabelledBatch(inputs, targets, speech, speech | ~lifted)
