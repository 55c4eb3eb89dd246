"""Listens on an emulated board beside a program that allocates, collects garbage and writes files.

Every word or ADC code that the microphone gives is logged, and then heard again on the PC. One
dropped or repeated sample would change the events' times or the arena's last state.
"""

import argparse
import ast
import itertools
import sys
from collections.abc import Sequence

import numpy as np

from benchmarks.sounds import CLEAR_WORDS
from stapes.board.capture import SETTLE_SAMPLES, capture
from stapes.board.emulated import EmulatedBoard
from stapes.board.emulated.acoustics import RESPONSES
from stapes.board.payload import MAIN_FILE, Payload
from stapes.board.profile import load_profile
from stapes.board.uf2 import whole_board
from stapes.chip.pc import PcChip
from stapes.rom import Rom, load
from stapes.sound.files import RATE, Samples, find_sounds, read

PROGRAM = """
import gc, micropython, time, stapes

def measure_allocation(listener):
    before = listener.microphone.position
    micropython.heap_lock()
    used = gc.mem_alloc()
    time.sleep_ms(%(locked_ms)d)
    used = gc.mem_alloc() - used
    micropython.heap_unlock()
    return used, listener.microphone.position - before

listener = stapes.Listener()
start = time.ticks_ms()
allocated, heard_while_locked = measure_allocation(listener)
events, kept, turn = [], [], 0
while time.ticks_diff(time.ticks_ms(), start) < %(ms)d:
    turn += 1
    kept.append([str(turn * i) for i in range(20)] + [bytearray(turn * 37 %% 900)])
    del kept[:-30]
    if turn %% 10 == 0:
        gc.collect()
    if turn %% 100 == 0:
        with open("log.txt", "w") as file:
            file.write(repr(kept[-1]))
    time.sleep_ms(1500 if turn %% 90 == 0 else 50)
    while event := listener.event():
        events.append((event.sample, event.word, event.best, event.confidence_255))
listener.pause()
elapsed_ms = time.ticks_diff(time.ticks_ms(), start)
while event := listener.event():
    events.append((event.sample, event.word, event.best, event.confidence_255))
print(dict(
    events=events, arena=bytes(listener.recogniser.arena), heard=listener.microphone.position,
    overruns=listener.overruns, elapsed_ms=elapsed_ms, allocated=allocated,
    heard_while_locked=heard_while_locked,
), end="END")
"""
BOARDS = {"pico-max9814": "1.25", "pico-inmp441": "1.28", "pico-pdm": "1.28"}
_SLACK_SAMPLES = RATE // 20


def soak(
    rom: Rom,
    clips: Sequence[Samples],
    board: str,
    release: str,
    seconds: float,
    pin_level: bool = False,
) -> tuple[dict, list[str]]:
    """Run the program on an emulated board, and return its report and a list of the faults."""
    profile = load_profile(board)
    program = PROGRAM % {"ms": seconds * 1000, "locked_ms": min(seconds * 500, 4000)}
    emulated = EmulatedBoard(profile, pin_level=pin_level)
    emulated.microphone.log = log = []
    emulated.install(whole_board(Payload(rom, profile), release, {MAIN_FILE: program.encode()}))
    pause = np.zeros(RATE // 2, np.int16)
    emulated.play(part for clip in itertools.cycle(clips) for part in (clip, pause))
    emulated.run(seconds)
    emulated.run_until(lambda: b">>>" in emulated.usb.received, 10)
    printed = emulated.printed()
    if not printed.startswith("{") or "END" not in printed:
        return {}, [f"the program printed {printed!r}"]
    report = ast.literal_eval(printed.partition("END")[0])

    asleep = np.zeros(RESPONSES[profile.part.name].wake_words, np.int32)
    chip = PcChip(rom)
    chip.reset()
    expected = [
        (round(event.time * RATE), event.word, event.best, round(event.confidence * 255))
        for event in chip.feed(capture(profile, np.concatenate([asleep, *log]))[: report["heard"]])
    ]
    due = report["elapsed_ms"] * RATE // 1000 - SETTLE_SAMPLES
    checks = {
        "there were overruns": report["overruns"] == 0,
        "the board fell behind its clock": abs(report["heard"] - due) < _SLACK_SAMPLES,
        "the events differ from the PC's": report["events"] == expected,
        "the arena differs from the PC's": report["arena"] == chip.arena,
        "listening allocated memory": report["allocated"] == 0,
        "nothing was heard with the heap locked": report["heard_while_locked"] > 0,
    }
    return report, [fault for fault, passed in checks.items() if not passed]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=10)
    args = parser.parse_args()
    clips = [read(path) for path in find_sounds(CLEAR_WORDS)]
    failed = False
    for board, release in BOARDS.items():
        report, faults = soak(load("commands"), clips, board, release, 60 * args.minutes)
        counts = f"{report['heard']:,} samples, {len(report['events'])} events" if report else ""
        print(f"{board}, MicroPython {release}: {counts}: {'; '.join(faults) or 'none dropped'}")
        sys.stdout.flush()
        failed |= bool(faults)
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
