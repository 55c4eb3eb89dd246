"""ROMs of `tones` that have been taught tunes, and folders of takes of them."""

from dataclasses import replace

import tones
from stapes.chip.pc import PcChip
from stapes.rom import Rom
from stapes.sound.files import wav_bytes
from stapes.teaching.teacher import RomTeacher
from tones import play

PASSWORD = "ab.cd.da"
TUNES = {"größer": "abc", "灯 [red]": "cba", "lights on": "dad"}


def teachable(*arguments, **limits):
    """With limits that leave room for a microphone, and for spotting."""
    model = tones.teachable(*arguments, **limits).model
    teaching = replace(model.teaching, threshold=16, alike=100)
    return Rom("tunes", replace(model, teaching=teaching))


def take(tune, size=8000):
    return play(f"....{tune}..", size)


def taught(*tunes, rom=None, takes=1, **passwords):
    """Each word is named after its tune."""
    room = RomTeacher(rom or teachable())
    for name, tune in [*zip(tunes, tunes, strict=True), *passwords.items()]:
        for number in range(takes):
            sound, password = take(tune, 8000 - 900 * number), name in passwords
            room.keep(name, room.hear(name, sound, password=password), password=password)
    return room.rom


def other_network(rom):
    """It hears the same tunes, and describes them in other numbers."""
    weights = rom.model.unit_weights.copy()
    weights[1:9] = weights[8:0:-1]
    return Rom("another network", replace(rom.model, unit_weights=weights))


def heard(rom, *tunes):
    return [event.word for tune in tunes for event in PcChip(rom).listen([take(tune)])]


def record(path, samples):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(wav_bytes(samples))
    return path
