"""Checks a whole board for `stapes doctor --full`. No result holds sound, or a word's name."""

import base64
import platform
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from importlib.metadata import version

from stapes.board.disk import Disk
from stapes.board.doctor import RATE_TOLERANCE, Examination, diagnose
from stapes.board.payload import FOLDER, TAKES_FILE, firmware_name
from stapes.chip.pc import PcChip
from stapes.chip.wire.chip import BoardChip
from stapes.chip.wire.module import START_MODULE, VoiceModule
from stapes.chip.wire.port import now
from stapes.chip.wire.repl import Repl
from stapes.errors import StapesError
from stapes.paths import DATA
from stapes.report.budget import SPEECH
from stapes.rom import Rom
from stapes.rom.model import STEP_SECONDS
from stapes.rom.parse import BadRomError, parse
from stapes.sound.files import RATE, find_sounds, read
from stapes.toolchain.source import abi

LISTENING_SECONDS = 3.0

_CLIPS = (DATA / "demo" / "stop", DATA / "demo-wake")
_CLIPS_EACH = 2
_CHUNK_BYTES = 3072
_MOST_LOAD = 0.9  # the share of the processor that listening may take on average
_FACTS = "(os.uname().machine, os.uname().release, machine.freq(), gc.mem_free())"
_TRIAL_FILE = f"{FOLDER}/trial"


@dataclass(frozen=True)
class Check:
    """One line of the report. `passed` is None for a fact that is neither good nor bad."""

    name: str
    passed: bool | None
    text: str


def check_board(module: VoiceModule, found: Examination) -> Iterator[Check]:
    """Yield the report's lines. `found` is what the microphone gave while someone talked.

    The board's program is stopped meanwhile, and then restarted.
    """
    system = f"Python {platform.python_version()}, {platform.system()} {platform.machine()}"
    yield Check("PC", None, f"Stapes {version('stapes')}, {system}")
    is_current = module.info["firmware"] == firmware_name()
    age = "" if is_current else ", which is of another release: run stapes flash"
    yield Check("firmware", is_current, f"{module.info['firmware']}{age}")
    yield _microphone(module.info, found)
    if not is_current:
        return
    repl = Repl(module.port)
    try:
        repl.enter()
        repl.run("import binascii, gc, machine, os, stapes, time, uctypes")
        repl.run("from stapes import checkup, chips\nlistener = stapes.Listener(warn=len)")
        name, release, hz, free = repl.evaluate(_FACTS)
        facts = f"{name}, MicroPython {release}, {hz / 1e6:.0f} MHz, {free // 1024} KB of RAM free"
        yield Check("board", None, facts)
        yield _tried("sample rate", _rate, repl)
        yield _tried("load", _load, repl)
        yield _tried("flash write", _flash_write, repl)
        yield _tried("dropped", _dropped, repl)
        yield _tried("events", _events, repl)
    finally:
        with suppress(StapesError):
            repl.restart()


def _tried(name: str, check: Callable[[Repl], tuple[bool, str]], repl: Repl) -> Check:
    """Run a check. An error fails it, so that the report still has the other checks."""
    try:
        return Check(name, *check(repl))
    except StapesError as error:
        return Check(name, False, str(error))


def _microphone(info: dict[str, str], found: Examination) -> Check:
    speech, noise = found.speech_and_noise_dbfs()
    text = (
        f"{info['microphone'].upper()}, gain {found.gain_db} dB, speech {speech:.0f} dBFS, "
        f"noise {noise:.0f} dBFS"
    )
    findings = [f"{finding.name.capitalize()}: {finding.advice}" for finding in diagnose(found)]
    return Check("microphone", not findings, ". ".join([text, *findings]))


def _rate(repl: Repl) -> tuple[bool, str]:
    """Count samples by the PC's clock, which shows a wrong crystal as the board's own cannot."""
    marks = []
    for seconds in 0.4, LISTENING_SECONDS:  # the first wait lets the microphone start
        # It waits for the listener's next turn, so that the count is fresh.
        repl.run(
            f"time.sleep({seconds})\nmicrophone = listener.microphone\nlast = microphone.read_ms\n"
            "while microphone.read_ms == last: time.sleep_ms(1)\n"
            "position = microphone.position + microphone.waiting\nlast = microphone.read_ms"
        )
        position, late_ms = repl.evaluate("(position, time.ticks_diff(time.ticks_ms(), last))")
        marks.append((position, now(repl.port) - late_ms / 1000))
    (first, began), (last, ended) = marks
    rate = (last - first) / (ended - began)
    return abs(rate / RATE - 1) <= RATE_TOLERANCE, f"{rate:,.0f} a second, by the PC's clock"


def _load(repl: Repl) -> tuple[bool, str]:
    clip = read(SPEECH).astype("<i2").tobytes()
    repl.run(f"clip = bytearray({len(clip)})")
    for at in range(0, len(clip), _CHUNK_BYTES):
        part = clip[at : at + _CHUNK_BYTES]
        repl.run(f"clip[{at}:{at + len(part)}] = binascii.a2b_base64({base64.b64encode(part)!r})")
    samples, busy_us, worst_us, reads, hits = repl.evaluate("checkup.load(listener, clip)")
    repl.run("del clip")
    if 2 * samples < len(clip):
        return False, "the microphone gave too few samples to time"
    mean, worst = busy_us / 1e6 / (samples / RATE), worst_us / 1e6 / STEP_SECONDS
    text = f"{mean:.0%} on speech, {worst:.0%} in the busiest 40 ms"
    cache = f", flash cache hits {hits / reads:.1%}" if reads > 0 else ""
    return mean <= _MOST_LOAD, text + cache


def _flash_write(repl: Repl) -> tuple[bool, str]:
    kept, took_ms = repl.evaluate("checkup.write_flash()")
    if not kept:
        return False, "a sector read back differently from what was written"
    disk = Disk(repl)
    try:
        disk.write(_TRIAL_FILE, bytes(range(256)) * 4)
    finally:
        disk.remove(_TRIAL_FILE)
    return True, f"a sector in {took_ms} ms, and a file, with {4 * disk.free_sectors():,} KB free"


def _dropped(repl: Repl) -> tuple[bool, str]:
    """The listener has been running since the first check, and through the writes to flash."""
    repl.run("time.sleep_ms(100)")
    overruns, lost = repl.evaluate("(listener.overruns, listener.lost_samples)")
    return not overruns, f"{lost:,} samples in {overruns} overruns, during the checks above"


def _events(repl: Repl) -> tuple[bool, str]:
    rom = _rom_on(repl)
    repl.start(START_MODULE)
    chips = BoardChip(rom, VoiceModule(repl.port)), PcChip(rom)
    clips = [read(path) for folder in _CLIPS for path in find_sounds(folder)[-_CLIPS_EACH:]]
    for chip in chips:
        # In this mode every utterance gives an event, whatever words the ROM knows.
        chip.tune("word", 0)
    on_board, on_pc = ([list(chip.listen([clip])) for clip in clips] for chip in chips)
    same = sum(ours == theirs for ours, theirs in zip(on_board, on_pc, strict=True))
    count = sum(map(len, on_pc))
    return same == len(clips) and count > 0, (
        f"{same} of {len(clips)} clips as on the PC, {count} events, from a ROM of "
        f"{rom.rom_bytes:,} bytes"
    )


def _rom_on(repl: Repl) -> Rom:
    """Read the board's ROM and its taught words, which stay in this PC's memory."""
    size = repl.evaluate(f"machine.mem32[chips.rom_address + {abi.H_SIZE}]")
    image = b""
    for at in range(0, size, _CHUNK_BYTES):
        part = f"uctypes.bytearray_at(chips.rom_address + {at}, {min(_CHUNK_BYTES, size - at)})"
        image += base64.b64decode(repl.evaluate(f"binascii.b2a_base64({part})"))
    try:
        return Rom("the board's ROM", parse(image), Disk(repl).read(TAKES_FILE))
    except BadRomError as error:
        raise StapesError(f"the board's ROM {error}") from error
