"""The board's half of `stapes doctor --full`, which a PC calls through the REPL."""

import time

import uctypes
from engine.abi import FRAME_SAMPLES, SAMPLE_RATE
from machine import mem32
from micropython import const

from stapes import chips, flash
from stapes.chips import CACHE_HITS, CACHE_READS, ROM_BELOW_FILES
from stapes.flash import SECTOR_BYTES
from stapes.listener import Listener

_FRAME_MS = const(1000 * FRAME_SAMPLES // SAMPLE_RATE)
_MOST_MS = const(10_000)
# No table of templates is long enough to reach the last sector of its area.
_SPARE_SECTOR = const(ROM_BELOW_FILES // SECTOR_BYTES - 1)


def load(listener: Listener, clip: bytearray) -> tuple[int, int, int, int, int]:
    """Time the microphone's filters and the recogniser, which hears `clip` in place of the room.

    Return the samples that were heard, the microseconds that they took, those of the slowest two
    frames in a row, and the flash cache's reads and hits.
    """
    microphone, recogniser = listener.microphone, listener.recogniser
    listener.pause()
    recogniser.reset()
    microphone.start()
    began_ms = time.ticks_ms()
    done = busy_us = worst_us = last_us = 0
    while done < len(clip) // 2 and time.ticks_diff(time.ticks_ms(), began_ms) < _MOST_MS:
        start_us = time.ticks_us()
        count = microphone.read() + microphone.read()  # a frame may wrap round the ring's end
        if not done:
            mem32[CACHE_READS[chips.CHIP]] = mem32[CACHE_HITS[chips.CHIP]] = 0
        end = min(done + count, len(clip) // 2)
        while done < end:
            done += recogniser.hear(uctypes.addressof(clip) + 2 * done, end - done)
        took_us = time.ticks_diff(time.ticks_us(), start_us)
        if count:
            busy_us += took_us
            worst_us, last_us = max(worst_us, last_us + took_us), took_us
        time.sleep_us(max(0, 1000 * _FRAME_MS - took_us))
    reads, hits = mem32[CACHE_READS[chips.CHIP]], mem32[CACHE_HITS[chips.CHIP]]
    listener.resume()
    return done, busy_us, worst_us, reads, hits


def write_flash() -> tuple[bool, int]:
    """Write a sector that holds nothing, and then put back what was there.

    Return whether both read back correctly, and the milliseconds that one write took.
    """
    sector = uctypes.bytearray_at(chips.rom_address + _SPARE_SECTOR * SECTOR_BYTES, SECTOR_BYTES)
    before = bytes(sector)
    kept, took_ms = True, 0
    for content in bytes(range(256)) * (SECTOR_BYTES // 256), before:
        start_ms = time.ticks_ms()
        flash.write_sector(_SPARE_SECTOR, content)
        took_ms = time.ticks_diff(time.ticks_ms(), start_ms)
        kept = kept and sector == content
    return kept, took_ms
