"""The model, which is everything in a ROM except its code, in the engine's integer formats."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from stapes.rom.graph import Graph
from stapes.rom.story import Story
from stapes.toolchain.source import abi, layout

Integers = NDArray[np.int64]

# The most that --rom and --ram may allow. A board sets aside this much flash.
MAX_ROM_BYTES: int = abi.MAX_ROM_BYTES
MAX_RAM_BYTES = 16 * 1024
MAX_WORDS = 240  # this leaves some indexes for taught words
MAX_SETS = 64
MAX_TOKENS = 255
MAX_LINKS: int = layout.LINK_MASK
MAX_TABLE_BYTES = 2**16 - 4
MAX_TIMEOUT_STEPS = 60_000
MAX_PAUSE_STEPS = 200
ANY_PART = 255  # a limit on the worst part of an utterance that is never passed

MODES = {"word": abi.MODE_WORD, "spot": abi.MODE_SPOT}
STEP_SECONDS = layout.STEP_FRAMES * abi.FRAME_SAMPLES / abi.SAMPLE_RATE
# The margin that each entry of a ROM's table of confidences stands for.
MARGINS = 2 * np.arange(layout.CONFIDENCE_STEPS) - 64


@dataclass(frozen=True)
class Budget:
    """The most ROM and RAM that a model may use."""

    rom_bytes: int
    ram_bytes: int

    @property
    def name(self) -> str:
        return next((name for name, own in BUDGETS.items() if own == self), "custom")


RSC164 = Budget(65536, 384)
PICO = Budget(MAX_ROM_BYTES, MAX_RAM_BYTES)
BUDGETS = {"rsc164": RSC164, "pico": PICO}


def stack(frames: NDArray, context: int) -> NDArray:
    """Splice each frame with the `context` frames before it, newest first."""
    return np.concatenate(
        [frames[context - age : len(frames) - age] for age in range(context + 1)], -1
    )


@dataclass(frozen=True, eq=False)
class Block:
    """One TDNN block: a hidden layer of ReLUs over recent frames, and a linear bottleneck layer.

    The bottleneck's output is one input frame of the next block.
    """

    hidden: Integers  # [hidden units, inputs], -8 to 7; the newest frame comes first
    bias: Integers  # [hidden units]
    gain_q16: int
    bottleneck: Integers  # [hidden units, outputs], -8 to 7
    scale_q14: Integers  # [outputs]
    carry_q14: Integers  # [outputs]: the weight of the residual connection from the newest frame
    offset_q14: Integers  # [outputs]
    frame_width: int = layout.BOTTLENECK_WIDTH  # the inputs that it takes from each frame

    @property
    def context_frames(self) -> int:
        return self.hidden.shape[1] // self.frame_width - 1

    def activity(self, inputs: Integers) -> Integers:
        """Return the hidden activations for rows of inputs, exactly as the engine computes them."""
        sums = (inputs.astype(np.float32) @ self.hidden.T.astype(np.float32)).astype(np.int64)
        wanted = np.maximum(sums + self.bias, 0) * self.gain_q16 >> 16
        return np.diff(np.minimum(wanted.cumsum(-1), layout.MAX_ACTIVATION), prepend=0)

    def outputs(self, inputs: Integers) -> Integers:
        """Return the bottleneck outputs for rows of inputs, exactly as the engine computes them."""
        sums = self.activity(inputs).astype(np.float32) @ self.bottleneck.astype(np.float32)
        totals = sums.astype(np.int64) * self.scale_q14 + self.offset_q14
        carried = min(self.frame_width, totals.shape[-1])
        totals[..., :carried] += inputs[..., :carried] * self.carry_q14[:carried]
        return np.clip(totals >> layout.BOTTLENECK_SHIFT, 0, layout.MAX_INPUT)


@dataclass(frozen=True)
class Word:
    """A trained word, and the rule by which it is accepted."""

    name: str
    threshold: int  # the least margin that is accepted
    spot_threshold: int  # the same, in spot mode when the word is not expected
    longest_steps: int  # the most steps of speech that it can last without a penalty
    worst_part: int = ANY_PART  # the most that its score may fall over any stretch of it


# Where each of a set's attributes lies in its row of a ROM.
SET_FIELDS: dict[str, int] = {
    "wait_steps": layout.SET_WAIT,
    "pause_steps": layout.SET_PAUSE,
    "timeout_steps": layout.SET_TIMEOUT,
    "then": layout.SET_THEN,
    "taught_next": layout.SET_TAUGHT_NEXT,
    "sentences": layout.SET_SENTENCES,
    "stray_cost": layout.SET_STRAY,
    "open_pause_steps": layout.SET_OPEN_PAUSE,
    "unfinished_pause_steps": layout.SET_UNFINISHED_PAUSE,
    "wildcard_unit": layout.SET_WILDCARD,
}


@dataclass(frozen=True)
class WordSet:
    """A set of words that are listened for together.

    Words and other sets are referred to by their indexes in the model.
    """

    name: str
    graph: Graph
    wait_steps: int  # how long spotting waits for a better word
    pause_steps: int  # the length of the pause that ends an utterance
    timeout_steps: int = 0  # 0 if the set never times out
    then: int = 0  # the set that a time-out leads to
    taught_next: int = 0  # the set that its taught words lead to
    sentences: bool = False  # its graph is a grammar, which counts as one word
    stray_cost: int = 0  # the cost of each step of speech before or after a word or sentence
    # A grammar waits this long where more words may follow, and this long where some must. A 0
    # stands for `pause_steps`.
    open_pause_steps: int = 0
    unfinished_pause_steps: int = 0
    wildcard_unit: int = 0  # the unit of any wildcard in its grammar, which always scores 0

    @property
    def longest_pause_steps(self) -> int:
        return max(self.pause_steps, self.open_pause_steps, self.unfinished_pause_steps)

    def fields(self, first_node: int) -> list[int]:
        """Return the set's row in a ROM's table of sets."""
        row = [first_node] * (layout.SET_BYTES // 2)
        for name, index in SET_FIELDS.items():
            row[index] = getattr(self, name)
        for index in (layout.SET_OPEN_PAUSE, layout.SET_UNFINISHED_PAUSE) * self.sentences:
            row[index] = row[index] or self.pause_steps
        return row

    @property
    def leads(self) -> dict[int, int]:
        """The set's words, each mapped to the set that it leads to."""
        return {node.word: node.next_set for node in self.graph if node.word is not None}


@dataclass(frozen=True, eq=False)
class Teaching:
    """What a ROM needs to be taught words and passwords.

    `unlike`, `unlike_password`, `alike` and `verified` are on the scale of a path's score.
    """

    matcher: Block  # the match network
    threshold: int  # this and the next two are as in `Word`, and serve every taught word
    spot_threshold: int
    longest_steps: int
    unlike: int  # a take that scores below this against its word's other takes is refused
    unlike_password: int
    alike: int  # a take that scores above this for another word is refused
    verified: int  # the least score at which a password is accepted
    table_bytes: int
    words: int  # the most words that can be taught
    passwords: int
    worst_part: int = ANY_PART


@dataclass(frozen=True, eq=False)
class Model:
    """The acoustic model, the vocabulary and the decoder's settings, from which a ROM is linked."""

    blocks: tuple[Block, ...]
    unit_weights: Integers  # [units, features], 8 bits; unit 0 detects voice activity
    unit_bias: Integers
    score_shift: int
    words: tuple[Word, ...]
    sets: tuple[WordSet, ...]  # the first is active after a reset
    mode: str  # one of MODES
    confidence: Integers  # a probability in 255ths for each of MARGINS
    budget: Budget
    tokens: int  # the width of the beam: how many paths are followed at once
    links: int = 0  # under a grammar, the most back-pointers; each two in use displace a token
    symbols: str = ""  # the symbol table, as JSON that names a grammar's words and slots
    teaching: Teaching | None = None
    story: Story | None = None  # with a story there are no words, and the one set is empty
    form: str = ""  # JSON that describes a web form's fields; it is not part of the image

    @property
    def table_bytes(self) -> int:
        """The number of bytes that are set aside for templates."""
        return self.teaching.table_bytes if self.teaching else 0

    def silent_history(self) -> bytes:
        """Return the earlier input frames of every block but the first, after a long silence."""
        frame = np.zeros(self.blocks[0].frame_width, np.int64)
        history = b""
        for block, following in pairwise(self.blocks):
            frame = block.outputs(np.tile(frame, block.context_frames + 1))
            history += frame.astype(np.uint8).tobytes() * following.context_frames
        return history
