"""Everything in a ROM but its code: integers, in the engine's own number formats."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from stapes.rom.graph import Graph
from stapes.toolchain.source import abi, layout

Integers = NDArray[np.int64]

# The most that --rom and --ram may allow. A board sets aside this much flash.
MAX_ROM_BYTES: int = abi.MAX_ROM_BYTES
MAX_RAM_BYTES = 16 * 1024
MAX_WORDS = 240  # which leaves numbers for taught ones
MAX_SETS = 64
MAX_LINKS = 1 << layout.PLACE_BITS
MAX_TABLE_BYTES = 2**16 - 4
MAX_TIMEOUT_STEPS = 60_000

MODES = {"word": abi.MODE_WORD, "spot": abi.MODE_SPOT}
STEP_SECONDS = layout.STEP_FRAMES * abi.FRAME_SAMPLES / abi.SAMPLE_RATE
# The margin that each entry of a ROM's table of confidences stands for.
MARGINS = 2 * np.arange(layout.CONFIDENCE_STEPS) - 64


@dataclass(frozen=True)
class Budget:
    rom_bytes: int
    ram_bytes: int

    @property
    def name(self) -> str:
        return "rsc164" if self == RSC164 else "custom"


RSC164 = Budget(65536, 384)


def stack(frames: NDArray, kept: int) -> NDArray:
    """Each step's frame beside the `kept` before it, newest first."""
    return np.concatenate([frames[kept - age : len(frames) - age] for age in range(kept + 1)], -1)


@dataclass(frozen=True, eq=False)
class Block:
    """Recent frames, to a wide layer of ReLUs, to a narrow layer that is the next block's frame."""

    hidden: Integers  # [wide units, inputs], -8 to 7; the newest frame comes first
    bias: Integers  # [wide units]
    gain_q16: int
    bottleneck: Integers  # [wide units, outputs], -8 to 7
    scale_q14: Integers  # [outputs]
    carry_q14: Integers  # [outputs]: how much of the newest frame goes straight through
    offset_q14: Integers  # [outputs]
    frame_width: int = layout.BOTTLENECK_WIDTH  # the inputs that it takes from each frame

    @property
    def context_frames(self) -> int:
        return self.hidden.shape[1] // self.frame_width - 1

    def activity(self, inputs: Integers) -> Integers:
        """The wide units for rows of inputs, as the engine works them out."""
        sums = (inputs.astype(np.float32) @ self.hidden.T.astype(np.float32)).astype(np.int64)
        wanted = np.maximum(sums + self.bias, 0) * self.gain_q16 >> 16
        return np.diff(np.minimum(wanted.cumsum(-1), layout.MAX_ACTIVATION), prepend=0)

    def outputs(self, inputs: Integers) -> Integers:
        """The narrow units for rows of inputs, as the engine works them out."""
        sums = self.activity(inputs).astype(np.float32) @ self.bottleneck.astype(np.float32)
        totals = sums.astype(np.int64) * self.scale_q14 + self.offset_q14
        carried = min(self.frame_width, totals.shape[-1])
        totals[..., :carried] += inputs[..., :carried] * self.carry_q14[:carried]
        return np.clip(totals >> layout.BOTTLENECK_SHIFT, 0, layout.MAX_INPUT)


@dataclass(frozen=True)
class Word:
    name: str
    threshold: int  # the least margin that is accepted
    spot_threshold: int  # the same, in spot mode when the word is not expected
    longest_steps: int


# Where each of a set's attributes lies in its row of a ROM.
SET_FIELDS: dict[str, int] = {
    "wait_steps": layout.SET_WAIT,
    "pause_steps": layout.SET_PAUSE,
    "timeout_steps": layout.SET_TIMEOUT,
    "then": layout.SET_THEN,
    "taught_next": layout.SET_TAUGHT_NEXT,
    "sentences": layout.SET_SENTENCES,
    "stray_cost": layout.SET_STRAY,
}


@dataclass(frozen=True)
class WordSet:
    """Words that are listened for together. Sets and words go by their numbers in the model."""

    name: str
    graph: Graph
    wait_steps: int  # how long spotting waits for a better word
    pause_steps: int  # the quiet that ends an utterance
    timeout_steps: int = 0  # 0 is never
    then: int = 0  # where a time-out leads
    taught_next: int = 0  # where its taught words lead
    sentences: bool = False  # its graph is a grammar, which counts as one word
    stray_cost: int = 0  # of each step of speech that a word or a sentence leaves out

    def fields(self, first_node: int) -> list[int]:
        """Its row in a ROM's table of sets."""
        row = [first_node] * (layout.SET_BYTES // 2)
        for name, index in SET_FIELDS.items():
            row[index] = getattr(self, name)
        return row

    @property
    def leads(self) -> dict[int, int]:
        """Its words, each with the set that it leads to."""
        return {node.word: node.next_set for node in self.graph if node.word is not None}


@dataclass(frozen=True, eq=False)
class Teaching:
    """What lets a ROM learn words. The limits are on the scale of a path's score."""

    matcher: Block  # the match network
    threshold: int  # as a word's
    spot_threshold: int
    longest_steps: int
    unlike: int  # a take that matches none of its word's better than this is refused
    unlike_password: int
    alike: int  # so is one that matches another word better than this
    verified: int  # the least that passes for a password
    table_bytes: int
    words: int  # how many it holds
    passwords: int


@dataclass(frozen=True, eq=False)
class Model:
    blocks: tuple[Block, ...]
    unit_weights: Integers  # [units, features], 8 bits; unit 0 tells speech from the rest
    unit_bias: Integers
    score_shift: int
    words: tuple[Word, ...]
    sets: tuple[WordSet, ...]  # the first is active after a reset
    mode: str  # one of MODES
    confidence: Integers  # 255ths, for each of CONFIDENCE_STEPS margins
    budget: Budget
    tokens: int  # paths that are followed at once
    links: int = 0  # words that those paths can remember between them, plus 1; only for a grammar
    symbols: str = ""  # JSON that names a grammar's words and slots
    teaching: Teaching | None = None

    @property
    def table_bytes(self) -> int:
        """The room that is set aside for templates."""
        return self.teaching.table_bytes if self.teaching else 0

    def silent_history(self) -> bytes:
        """The earlier frames of every block but the first, after endless silence."""
        frame = np.zeros(self.blocks[0].frame_width, np.int64)
        history = b""
        for block, following in pairwise(self.blocks):
            frame = block.outputs(np.tile(frame, block.context_frames + 1))
            history += frame.astype(np.uint8).tobytes() * following.context_frames
        return history
