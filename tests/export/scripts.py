"""Scripts that take the engine through every mode. A step is a block of samples, or a byte to put
into the arena."""

from dataclasses import replace

import numpy as np
from exported import HERE, spoken

from models import random_block, random_model
from reading_aloud import WRONG, reading, story_rom
from stapes.frontend.features import log_energies
from stapes.rom import Rom, load
from stapes.sound.files import RATE, find_sounds, read
from stapes.toolchain.source import abi
from sung import sung_rom
from taught_roms import PASSWORD, take, taught, teachable
from tones import play

RELEASED = HERE.parent / "released"
NO_SAMPLES = np.zeros(0, np.int16)


def blocks(*sounds, sizes=(0, 1, 3, 7, 8, 9, 319, 320, 641, 3000)):
    samples = np.concatenate(sounds)
    cuts = np.cumsum(np.random.default_rng(len(samples)).choice(sizes, len(samples)))
    return np.split(samples, cuts[cuts < len(samples)])


def silence(seconds):
    return np.zeros(int(seconds * RATE), np.int16)


def extremes():
    """Full-scale noise and square waves, and bursts of every loudness."""
    random, time = np.random.default_rng(0), np.arange(RATE // 20) / RATE
    squares = [np.sin(2 * np.pi * pitch * time + 0.1) > 0 for pitch in (130, 900, 3000, 7300, 8000)]
    sizes = np.repeat(2.0 ** random.integers(-2, 16, 30), random.integers(1, 900, 30))
    parts = [random.integers(-32768, 32768, RATE // 4), np.where(np.hstack(squares), 32767, -32768)]
    return np.hstack([*parts, random.uniform(-1, 1, len(sizes)) * sizes]).astype(np.int16)


def in_mode(mode, *sounds):
    return [(abi.A_MODE, mode), *blocks(*sounds)]


def replayed(mode, samples):
    """Replay a take's energies, as the firmware does to make its template."""
    script = [(abi.A_MODE, mode), np.zeros(8, np.int16)]
    for frame in log_energies(samples).tolist():
        script += [*enumerate(frame, abi.A_PAYLOAD), (abi.A_EVENT, abi.EVENT_ENERGIES), NO_SAMPLES]
    return script


def released(name, mode):
    speech = read(find_sounds(RELEASED / "speech" / name)[0])
    return load(RELEASED / f"{name}.rom"), in_mode(mode, speech, silence(1.4))


def tunes():
    return taught("abc", "cba", "aabbccddaabb", takes=2, ann=PASSWORD)


def random_network(seed):
    """The odd seeds drive the hidden units far past the limit on their total activation."""
    model = random_model(seed, gain_q16=65536 if seed % 2 else 4000)
    return Rom("random", model), blocks(extremes(), spoken("stop"))


def random_matcher():
    rom, random = tunes(), np.random.default_rng(0)
    teaching = replace(teachable().model.teaching, matcher=random_block(random, 0, 16, 8))
    rom = Rom("random", replace(rom.model, teaching=teaching), rom.kept)
    return rom, blocks(take("abcdab"), silence(0.6))


def sung(grammar, *sentences):
    rom, sing = sung_rom({"a": grammar})
    if "..." in grammar:
        sets = (replace(rom.model.sets[0], wildcard_unit=len(rom.model.unit_bias) - 1),)
        rom = Rom(rom.name, replace(rom.model, sets=sets))
    return rom, blocks(*(part for own in sentences for part in (sing(own), silence(0.6))))


def changes():
    """Change the mode, the set and the sensitivity in the middle of speech, and time out."""
    one, two, three = np.array_split(spoken("stop", "left"), 3)
    script = [*blocks(one), (abi.A_ENTER, 2), (abi.A_SENSITIVITY, -4 & 255), *blocks(two)]
    script += [*in_mode(abi.MODE_WORD, three), (abi.A_ENTER, 2), *blocks(silence(7))]
    return load("computer"), script


def story():
    """Misread a word and correct it, stall, and then finish a sentence from another word."""
    script = [(abi.A_PATIENCE, 5), *blocks(reading(WRONG, 0.7, "rabbit", 1.3))]
    return story_rom(), [*script, (abi.A_READ_FROM, 8), *blocks(reading("rabbit", 0.8))]


SCRIPTS = {
    "words": lambda: (load("commands"), blocks(spoken("stop", "left"))),
    "single samples": lambda: (load("commands"), blocks(spoken("up")[:2500], sizes=[1])),
    "extremes": lambda: (load("commands"), blocks(extremes(), silence(0.6))),
    "spotting": lambda: (load("commands"), in_mode(abi.MODE_SPOT, spoken("happy"))),
    "near speaker": lambda: (
        load("commands"),
        blocks(spoken("zero")[:8000] // 30, spoken("happy")[:8000] // 30, spoken("stop")),
    ),
    "changes": changes,
    "digits": lambda: (
        load("digits"),
        blocks(*(spoken(word)[: -RATE // 2] for word in ("five", "one", "eight")), silence(1.5)),
    ),
    "released grammar": lambda: released("grammar", abi.MODE_WORD),
    "released taught words": lambda: released("taught", abi.MODE_SPOT),
    "released password": lambda: released("password", abi.MODE_VERIFY),
    "times": lambda: sung("public <a> = at <time> {t};", "at quarter to seven", "at noon"),
    "wildcard": lambda: sung("public <a> = [go {g}] && [stop {s}] && ...;", "cbcb stop cac go"),
    "dtw": lambda: (tunes(), blocks(take("aabbc"), take("aabbccddaabb"), silence(0.6))),
    "random matcher": random_matcher,
    "verify": lambda: (tunes(), in_mode(abi.MODE_VERIFY, take(PASSWORD), silence(1))),
    "teach": lambda: (tunes(), in_mode(abi.MODE_TEACH, play(".abc....."))),
    "enroll": lambda: (
        tunes(),
        [(abi.A_TAUGHT_WORD, 3), *in_mode(abi.MODE_ENROLL, take(PASSWORD), silence(2.5))],
    ),
    "remake a word": lambda: (tunes(), replayed(abi.MODE_REMAKE_WORD, take("abcdabcdab"))),
    "remake a password": lambda: (tunes(), replayed(abi.MODE_REMAKE_PASSWORD, take(PASSWORD))),
    "story": story,
    **{f"random {seed}": lambda seed=seed: random_network(seed) for seed in range(4)},
}
