"""All the flash, RAM and cycles that listening takes on an emulated board, MicroPython included."""

import ast
import itertools
from collections import Counter

from stapes.board.emulated import EmulatedBoard, start_board
from stapes.board.payload import MAIN, MAIN_FILE, firmware_files, layout
from stapes.chip.wire.repl import Repl
from stapes.paths import DATA
from stapes.rom import load
from stapes.sound.files import find_sounds, read

SRAM_BYTES = 264 * 1024
_SECONDS = 10
_PROBE_NANOS = 20_011  # a prime, so that it keeps step with no timer
_LOOP = b"import stapes\nfor word in stapes.Listener():\n    pass\n"
_MEMORY = """
import gc, os
def used():
    gc.collect()
    return gc.mem_alloc()
heap, idle = gc.mem_alloc() + gc.mem_free(), used()
import stapes
listener = stapes.Listener()
listening = used() - idle
ring = len(listener.microphone._ring)
listener.close()
del listener
import stapes.module
module = stapes.module.Module()
serving = used() - idle
sectors = os.statvfs("/")[2] - os.statvfs("/")[3]
print((heap, idle, listening, ring, serving, stapes.flash.interpreter_end(), sectors))
"""


def cycles(board: EmulatedBoard) -> tuple[float, float]:
    """Cycles a second in the ROM and elsewhere, by sampling the program counter during speech."""
    chip = board.chip
    start = board.profile.model.files_address - layout.ROM_BELOW_FILES
    rom = range(start, start + layout.ROM_SLOT_BYTES)
    seen: Counter[str] = Counter()

    def probe() -> None:
        seen["asleep" if chip.core.waiting else "rom" if chip.core.pc in rom else "other"] += 1
        alarm.schedule(_PROBE_NANOS)

    board.play(itertools.cycle([read(path) for path in find_sounds(DATA / "demo")]))
    board.run(1)
    alarm = chip.clock.create_alarm(probe)
    probe()
    board.run(_SECONDS)
    alarm.cancel()
    return chip.clk_sys * seen["rom"] / seen.total(), chip.clk_sys * seen["other"] / seen.total()


def main() -> None:
    rom = load("commands")
    firmware = sum(map(len, firmware_files().values()))
    print(f"ROM {len(rom.image):,} bytes, arena {rom.arena_bytes}; firmware {firmware:,} bytes")
    for name in ("pico-inmp441", "pico-max9814"):
        print(name)
        for title, program in (("a plain loop", _LOOP), ("the voice module", MAIN.encode())):
            inside, outside = cycles(start_board(rom, name, files={MAIN_FILE: program}))
            print(
                f"  {title}: {inside / 1e6:.1f} M cycles/s in the ROM, {outside / 1e6:.1f} outside"
            )
        repl = Repl(start_board(rom, name).open_usb())
        repl.enter()
        measured = ast.literal_eval(repl.run(_MEMORY).splitlines()[-1])
        heap, idle, listening, ring, serving, end, sectors = measured
        print(f"  flash: interpreter {end - layout.FLASH_ADDRESS:,}, files {sectors * 4096:,}")
        print(f"  RAM: interpreter {SRAM_BYTES - heap:,}, its idle heap {idle:,}")
        print(f"  heap: listener {listening:,} (its ring {ring:,}), voice module {serving:,}")


if __name__ == "__main__":
    main()
