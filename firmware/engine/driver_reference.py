"""The reference implementation of `driver`, which a PC runs in its place.

It also has the taps, through which training reads the engine's intermediate results. None of this
module is linked into a ROM.
"""

import micropython

from .abi import *
from .filterbank_reference import signed
from .layout import *


def dispatch(stage: int, arena: int, rom: int, value: int) -> int:
    """Call a stage by its number. The host generates the body from the S_ constants."""
    raise NotImplementedError


@micropython.viper
def gather(arena: int, samples: int, used: int, count: int) -> int:
    """Add samples to the chunk, from number `used` on, and return how many have then been used."""
    fill = ptr8(arena)[A_FILL]
    chunk, source = ptr32(arena + A_CHUNK + 4 * fill), ptr16(samples + 2 * used)
    taken = min(count - used, CHUNK_SAMPLES - fill)
    if taken == CHUNK_SAMPLES:  # this is the usual case, and a fixed length makes it quicker
        for i in range(CHUNK_SAMPLES):
            chunk[i] = signed(source[i])
    else:
        for i in range(taken):
            chunk[i] = signed(source[i])
        ptr8(arena)[A_FILL] = (fill + taken) & (CHUNK_SAMPLES - 1)
    return used + taken


@micropython.viper
def first_stage(arena: int) -> int:
    """Return the first stage to run after `gather`, which is none if the chunk is not full."""
    byte = ptr8(arena)
    return S_DONE if byte[A_FILL] else S_PRE_EMPHASISE if byte[A_FRAMES] & STARTED else S_START


@micropython.viper
def run_until(last: int, step: int, arena: int, rom: int) -> int:
    """Run stages until the next one is `last` or S_DONE, and return which of the two it was.

    `step` is the first stage and its value, packed in the way that a stage returns them.
    """
    stage = step & ((1 << STAGE_BITS) - 1)
    while stage != S_DONE and stage != last:
        step = dispatch(stage, arena, rom, step >> STAGE_BITS)
        stage = step & ((1 << STAGE_BITS) - 1)
    return stage


@micropython.viper
def entry(arena: int, rom: int, samples: int, count: int) -> int:
    """Process samples as the ROM's entry point does, and return how many were used."""
    event = ptr8(arena)[A_EVENT]
    ptr8(arena)[A_EVENT] = EVENT_NONE
    step = S_NEXT_FRAME + (event << STAGE_BITS) if event != EVENT_NONE else S_DONE
    used = 0
    while True:
        run_until(S_DONE, step, arena, rom)
        if used == count or ptr8(arena)[A_EVENT] != EVENT_NONE:
            return used
        used = gather(arena, samples, used, count)
        step = first_stage(arena)


@micropython.viper
def copy(source: int, target: int, count: int) -> int:
    """Copy `count` bytes, and return the address that follows the last one written."""
    for i in range(count):
        ptr8(target)[i] = ptr8(source)[i]
    return target + count


@micropython.viper
def tap_energies(arena: int, rom: int, samples: int, count: int, energies: int) -> int:
    """Run the filterbank on samples, and copy out each frame's log filterbank energies."""
    used = 0
    while used < count:
        used = gather(arena, samples, used, count)
        if run_until(S_FOLLOW_LEVEL, first_stage(arena), arena, rom) == S_FOLLOW_LEVEL:
            energies = copy(arena + A_NEW, energies, BANDS)
            run_until(S_DONE, S_NEXT_FRAME, arena, rom)
    return energies


@micropython.viper
def tap_inputs(arena: int, rom: int, energies: int, frames: int, inputs: int) -> int:
    """Run the level follower on log filterbank energies, and copy out each step's TDNN input."""
    for frame in range(frames):
        copy(energies + BANDS * frame, arena + A_NEW, BANDS)
        if run_until(S_ENERGY_GATE, S_FOLLOW_LEVEL, arena, rom) == S_ENERGY_GATE:
            inputs = copy(arena + A_NEW, inputs, BANDS)
            inputs = copy(arena + A_HISTORY, inputs, 2 * BANDS)
            copy(inputs - 3 * BANDS, arena + A_HISTORY, 2 * BANDS)
    return inputs


@micropython.viper
def hear_energies(arena: int, rom: int, energies: int, frames: int) -> int:
    """Hear log filterbank energies up to the first event, and return how many frames that took."""
    for frame in range(frames):
        copy(energies + BANDS * frame, arena + A_NEW, BANDS)
        ptr8(arena)[A_EVENT] = EVENT_NONE
        run_until(S_DONE, S_FOLLOW_LEVEL, arena, rom)
        if ptr8(arena)[A_EVENT] != EVENT_NONE:
            return frame + 1
    return frames


@micropython.viper
def tap_matches(arena: int, rom: int, count: int, inputs: int) -> int:
    """Align the utterance with `count` templates, and copy out each match network input."""
    ptr16(arena + A_PATHS + Q_CURSOR)[0] = 0
    for _ in range(count):
        ptr8(arena)[A_PATHS + Q_QUOTA] = 1
        run_until(S_TDNN_HIDDEN, S_NEXT_TEMPLATE + (1 << STAGE_BITS), arena, rom)
        inputs = copy(arena + A_NEW, inputs, BANDS)
    return inputs
