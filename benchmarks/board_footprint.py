"""Measures the flash, RAM and cycles of listening on an emulated board, MicroPython included."""

import itertools
import re
from collections import Counter

from benchmarks.sounds import CLEAR_WORDS
from stapes.board.emulated import EmulatedBoard, start_board
from stapes.board.interpreter import FLASH_BYTES, RAM_BYTES
from stapes.board.overhead import USB_CLOCK_HZ
from stapes.board.payload import MAIN, MAIN_FILE, layout
from stapes.board.profile import load_profile
from stapes.chip.wire.repl import Repl
from stapes.rom import Rom, load
from stapes.rom.model import STEP_SECONDS
from stapes.sound.files import RATE, find_sounds, read

SRAM_BYTES = 264 * 1024
_SECONDS = 10
_PROBE_NANOS = 20_011  # a prime, so that the sampling does not lock to any timer's period
_LOOP = b"import stapes\nfor word in stapes.Listener():\n    pass\n"
_ASLEEP_PROBE_NANOS = 500
_AT_A_CLOCK = """
import machine, time, stapes
machine.freq(%d * 1_000_000)
listener = stapes.Listener()
time.sleep_ms(500)
start, before = time.ticks_ms(), listener.microphone.position
time.sleep_ms(5000)
print(listener.overruns, listener.microphone.position - before, time.ticks_ms() - start, "END")
"""
_HEAP_USED = "(gc.collect(), gc.mem_alloc())[1]"
LISTENER = "import stapes; listener = stapes.Listener()"
VOICE_MODULE = "import stapes.module; module = stapes.module.Module()"
_COUNTING_MODULE = f"""
import gc, machine
{VOICE_MODULE}
timer = machine.Timer(period=200, callback=lambda _: print("RAM", {_HEAP_USED}))
module.run()
"""


def _talk(board: EmulatedBoard) -> None:
    board.play(itertools.cycle([read(path) for path in find_sounds(CLEAR_WORDS)]))


def keeps_up(rom: Rom, name: str, mhz: int) -> bool:
    """Whether the board hears five seconds of speech at this clock, at most one step late."""
    board = start_board(rom, name, files={MAIN_FILE: (_AT_A_CLOCK % mhz).encode()})
    _talk(board)
    if not board.run_until(lambda: b"END" in board.usb.received, 12):
        return False
    overruns, heard, ms = map(int, board.printed().split()[:3])
    return not overruns and abs(heard / RATE - ms / 1000) < STEP_SECONDS


def cycles(board: EmulatedBoard, seconds: float = _SECONDS) -> tuple[float, float]:
    """Estimate the cycles a second inside and outside the ROM, while words are being played.

    It samples the program counter at regular intervals.
    """
    chip = board.chip
    start = board.profile.model.files_address - layout.ROM_BELOW_FILES
    rom = range(start, start + layout.ROM_SLOT_BYTES)
    seen: Counter[str] = Counter()

    def probe() -> None:
        seen["asleep" if chip.core.waiting else "rom" if chip.core.pc in rom else "other"] += 1
        alarm.schedule(_PROBE_NANOS)

    _talk(board)
    board.run(1)
    alarm = chip.clock.create_alarm(probe)
    probe()
    board.run(seconds)
    alarm.cancel()
    return chip.clk_sys * seen["rom"] / seen.total(), chip.clk_sys * seen["other"] / seen.total()


def interpreter_words(board: EmulatedBoard) -> int:
    """Count the 32-bit words of MicroPython's own code that run from flash during one step."""
    chip = board.chip
    words: set[int] = set()

    def probe() -> None:
        if 0 <= chip.core.pc - layout.FLASH_ADDRESS < FLASH_BYTES:
            words.add(chip.core.pc // 4)
        alarm.schedule(_ASLEEP_PROBE_NANOS if chip.core.waiting else 1e9 / chip.clk_sys)

    alarm = chip.clock.create_alarm(probe)
    probe()
    board.run(STEP_SECONDS)
    alarm.cancel()
    return len(words)


def heap_bytes(repl: Repl, program: str) -> int:
    """What a program keeps on the heap, counted from a soft reset.

    Without the reset, an earlier program's listener could be counted too: MicroPython's queue of
    callbacks goes on pointing to the last few that it ran, even after their timer has stopped.
    """
    repl.enter()
    repl.run("import gc")
    idle = repl.evaluate(_HEAP_USED)
    repl.run(program)
    return repl.evaluate(_HEAP_USED) - idle


def ram_bytes(repl: Repl, program: str) -> int:
    """All the RAM that is in use while a program keeps what it made, MicroPython's own included."""
    repl.enter()
    repl.run("import gc")
    idle, heap = repl.evaluate(f"({_HEAP_USED}, gc.mem_alloc() + gc.mem_free())")
    return SRAM_BYTES - heap + idle + heap_bytes(repl, program)


def serving_ram_bytes(board: EmulatedBoard, *commands: str) -> tuple[int, int]:
    """Return a voice module's RAM as it plays a sound after some commands, and once they are over.

    Garbage is collected before each count.
    """
    repl = Repl(board.open_usb())
    repl.enter()
    repl.start(_COUNTING_MODULE)
    for line in (*commands, "play chime"):
        board.usb.send(f"{line}\n".encode())
        reply = f"ok {line.split()[0]}".encode()
        assert board.run_until(lambda reply=reply: reply in board.usb.received, 5)
    board.usb.received.clear()
    board.run(2.5)
    counts = [int(own) + RAM_BYTES for own in re.findall(r"RAM (\d+)\n", board.printed())]
    return max(counts), counts[-1]


def measure(rom: Rom, name: str) -> dict[str, str]:
    """Return one board's column of the table of flash, RAM and cycles."""
    repl = Repl(start_board(rom, name).open_usb())
    idle, listening, serving = (ram_bytes(repl, own) for own in ("pass", LISTENER, VOICE_MODULE))
    repl.run("import os")
    sectors = repl.evaluate("os.statvfs('/')[2] - os.statvfs('/')[3]")
    repl.run("import stapes.flash")
    end = repl.evaluate("stapes.flash.interpreter_end()")
    flash = end - layout.FLASH_ADDRESS + rom.rom_bytes + 4096 * sectors
    plain, module = (
        cycles(start_board(rom, name, files={MAIN_FILE: program}))
        for program in (_LOOP, MAIN.encode())
    )
    talker = start_board(load("digits"), load_profile(name, speaker="10,11,12"))
    busy, talking = serving_ram_bytes(talker)
    mhz = USB_CLOCK_HZ // 10**6
    in_time = "yes" if keeps_up(rom, name, mhz) else "no"
    return {
        "flash: MicroPython, the ROM and the firmware's files": f"{flash / 1024:.0f} KB",
        "RAM of 264 KB: MicroPython, idle": f"{idle / 1024:.0f} KB",
        "RAM with a listener, its code and its ring": f"{listening / 1024:.0f} KB",
        "RAM as a voice module": f"{serving / 1024:.0f} KB",
        "the same, with the grammar `digits` and a speaker": f"{talking / 1024:.0f} KB",
        "the same, while it obeys a serial command and plays a sound": f"{busy / 1024:.0f} KB",
        "cycles a second outside the ROM, with a plain loop": f"{plain[1] / 1e6:.1f} million",
        "cycles a second in all": f"{sum(plain) / 1e6:.1f} million",
        "the same, as a voice module": f"{sum(module) / 1e6:.1f} million",
        f"keeps up at {mhz} MHz, the lowest clock at which USB works": in_time,
    }
