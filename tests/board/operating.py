"""What a user does to an emulated board whose ROM learns tunes."""

import re

import numpy as np

from stapes.board.emulated.bus import EmulatedUsb
from stapes.board.flashing import flash
from stapes.board.payload import Payload
from stapes.sound.files import RATE
from tones import play

STEP_SAMPLES = 640


def play_in_step(board, sound, started):
    """Start a sound at a fixed place in a step of the engine, which began at the time `started`.

    How well a tune matches depends on that place, which would otherwise move with every change to
    the firmware's timing. The room is read in blocks, so this waits for the start of one.
    """
    room = board.microphone.room
    taken = room.taken
    assert board.run_until(lambda: room.taken != taken, 1)
    delay = -round((board.seconds - started) * RATE) % STEP_SAMPLES
    board.play(np.pad(sound, (delay, 0)))


def command(board, line, sound=None, cable="usb"):
    """The lines up to its reply. The sound is played when the board asks for it."""
    wire = getattr(board, cable)
    wire.received.clear()
    clock_edges = []  # the emulated microphone shows these only as it starts and stops
    clock = board.chip.gpio[next(iter(board.profile.pins.values()))]
    clock.add_listener(lambda *_: clock_edges.append(board.seconds))
    wire.send(f"{line}\n".encode())
    if sound is not None:
        assert board.run_until(lambda: b"speak\r\n" in wire.received, 3), board.printed()
        play_in_step(board, sound, clock_edges[-1])
    reply = re.compile(rb"^(ok|error) .*\n", re.MULTILINE)
    assert board.run_until(lambda: reply.search(wire.received), 15), board.printed()
    text = board.printed() if cable == "usb" else board.uart_output()
    lines = [line for line in text.splitlines() if line not in ("speak", "changed")]
    board.run(0.05)
    return lines


def hears(board, *tunes):
    board.printed()
    board.say(play(".....".join(tunes)))  # longer than the 480 ms that end an unknown word
    return re.findall(r"^word \d+ \d+ (.*)", board.printed(), re.MULTILINE)


def reflash(board, rom, tmp_path, *rules):
    usb = EmulatedUsb(board, tmp_path / "RPI-RP2")
    flashed = flash(Payload(rom, board.profile, rules), usb=usb)
    board.run(1)
    return flashed.taught
