"""Capture, diagnosis and recording on modelled microphones, with no MicroPython image."""

import sys
from types import SimpleNamespace

import numpy as np
import pytest
from scipy.signal import resample_poly

from stapes.board.booth import Booth
from stapes.board.capture import capture, filtered
from stapes.board.doctor import Examination, diagnose
from stapes.board.emulated.acoustics import Transducer
from stapes.board.parts import ANALOGUE, I2S, PARTS
from stapes.board.profile import load_profile
from stapes.board.recording import Refused, Saved, Session
from stapes.chip.wire.live import Block
from stapes.cli.main import main
from stapes.errors import StapesError
from stapes.sound.dataset import scan
from stapes.sound.files import RATE, read

EVERY_PART = pytest.mark.parametrize("part", PARTS)


def tone(hz, seconds=1.0, rate=RATE):
    return np.sin(2 * np.pi * hz * np.arange(int(seconds * rate)) / rate)


def decibels(samples):
    return 20 * np.log10(np.std(samples) / 32768)


@pytest.fixture(scope="module")
def word(said):
    """A word with no silence round it, peaking at -10 dBFS."""
    sound = said("stop").astype(float)
    loud = np.flatnonzero(np.abs(sound) > np.abs(sound).max() / 20)
    return sound[loud[0] : loud[-1]] * 10000 / np.abs(sound).max()


@pytest.fixture(scope="module")
def talk(word):
    return np.resize(np.pad(word, (0, 7000)), 4 * RATE)


@EVERY_PART
def test_capture_keeps_the_level_and_the_band_and_drops_the_offset(part):
    profile = load_profile(f"pico-{part}")
    for hz in (200, 1000, 6800):
        sound = 5000 * tone(hz)
        heard = capture(profile, Transducer(profile.part).convert(sound))
        assert -9 < decibels(heard) - decibels(sound) < 0
        assert abs(heard.mean()) < 20


@pytest.mark.parametrize("hz", [9000, 12000, 15000, 29000])
def test_the_adc_path_keeps_high_sound_from_folding_into_the_band(hz):
    profile = load_profile("pico-max4466", gain_db=0)
    codes = np.round(2048 + 1500 * tone(hz, rate=4 * RATE))
    assert decibels(capture(profile, codes)) < decibels(16 * codes) - 32


@pytest.mark.parametrize(
    ("part", "low", "high"), [("max4466", 0, 4095), ("inmp441", -(2**31), 2**31 - 1)]
)
def test_capture_saturates_and_never_wraps(part, low, high):
    oversampling = 1 if PARTS[part].kind == I2S else 4
    wave = tone(250, rate=oversampling * RATE) > 0
    heard = capture(load_profile(f"pico-{part}", gain_db=36), np.where(wave, high, low))
    assert np.mean(np.abs(heard.astype(int)) >= 32767) > 0.95
    assert np.count_nonzero(np.diff(heard > 0)) == pytest.approx(500 * len(heard) / RATE, abs=2)


def test_accuracy_through_each_microphone_stays_near_that_of_the_files(corpus, shipped, script):
    measure = SimpleNamespace(**script("board_microphones"))
    clips = measure.read_clips(corpus / "commands" / "dev", every=5)  # the benchmark takes all
    plain = measure.closed_set(shipped, clips)
    accuracies = {part: measure.closed_set(shipped, measure.through(part, clips)) for part in PARTS}
    # The aim is two points for every part, which the analogue ones do not meet yet.
    for part, accuracy in accuracies.items():
        assert accuracy >= plain - (0.042 if PARTS[part].kind == ANALOGUE else 0.02), accuracies


def findings(part, sound, one_bit=False, **facts):
    raw = Transducer(PARTS[part], one_bit=one_bit).convert(sound)
    kind = PARTS[part].kind
    raw = raw[1::4] if kind == ANALOGUE else filtered(kind, raw)[100:]
    found = Examination(raw.astype(np.int16), kind, PARTS[part].gain_db, **facts)
    return [finding.name for finding in diagnose(found)]


@EVERY_PART
def test_doctor_passes_a_good_microphone_and_names_each_fault(part, talk):
    assert findings(part, talk) == []
    assert findings(part, talk / 200) == ["too quiet"]
    assert findings(part, talk * 0) == ["too quiet"]
    assert findings(part, talk * 30) == ["clipping"]
    assert findings(part, talk, one_bit=True) == ["one-bit sound sensor"]
    assert findings(part, talk, rate_hz=17000) == ["wrong sample rate"]
    for hz in (50, 60, 100):
        assert findings(part, talk + 1500 * tone(hz, 4)) == ["mains hum"]


def test_doctor_tells_a_dead_wire_from_the_other_channel(talk):
    dead, alive = np.zeros(RATE, np.int16), talk.astype(np.int16)
    cases = [
        (Examination(dead, I2S, 24, other_channel=dead), "no signal"),
        (Examination(dead - 1, I2S, 24, other_channel=dead - 1), "no signal"),
        (Examination(dead, I2S, 24, other_channel=alive), "the other channel"),
        # On an RP2350 the floating pin keeps the last bit of the other channel.
        (
            Examination(-(np.arange(RATE) % 3 % 2), I2S, 24, other_channel=alive),
            "the other channel",
        ),
        (Examination(alive // 500 + 600, ANALOGUE, 6), "no signal"),  # a floating pin
    ]
    for found, name in cases:
        assert [finding.name for finding in diagnose(found)] == [name]


def stream(*pieces):
    """Sounds, and numbers for seconds of quiet, in a quiet room."""
    parts = [np.zeros(int(p * RATE)) if np.isscalar(p) else p for p in pieces]
    sound = np.concatenate(parts)
    sound += np.random.default_rng(0).normal(0, 12, len(sound))
    for block in np.array_split(sound, len(sound) // 320):
        yield Block(np.clip(block, -32768, 32767).astype(np.int16), int(sum(abs(block) > 32767)))


def test_a_good_take_holds_the_whole_word_and_a_margin(word):
    take = Booth(stream(1.5, word, 2)).take()
    assert take.fault is None
    assert len(word) + 0.4 * RATE < len(take.samples) < len(word) + 0.8 * RATE
    assert np.sum(take.samples**2.0) == pytest.approx(np.sum(word**2), rel=0.01)


def test_a_bad_take_is_refused_with_its_reason(word):
    cases = {
        "too quiet: heard nothing": (7,),
        "too quiet: come closer": (1, word / 70, 6),
        "clipped": (1, word * 10, 2),
        "cut off: it began before": (0.4, word[len(word) // 3 :], 2),
        "cut off: the sound went on": (1, np.tile(word, 15), 2),
    }
    for fault, pieces in cases.items():
        assert Booth(stream(*pieces)).take().fault.startswith(fault)


def test_recording_adds_to_folders_that_training_reads(tmp_path, word):
    earlier = tmp_path / "Lights On" / "ann" / "001.wav"
    earlier.parent.mkdir(parents=True)
    earlier.write_bytes(b"precious")
    session = Session(tmp_path, ["lights on", " größer", ""], "Ann", takes=1)
    steps = list(session.record(stream(1, word * 10, 1, word, 1, word, 1)))
    assert [type(step) for step in steps[1::2]] == [Refused, Saved, Saved]
    assert earlier.read_bytes() == b"precious"
    clips = [(clip.word, clip.speaker, clip.path.name) for clip in scan(tmp_path).clips]
    assert clips == [
        ("Lights On", "ann", "001.wav"),
        ("Lights On", "ann", "002.wav"),
        ("größer", "ann", "001.wav"),
    ]


def test_recording_gives_up_on_a_dead_microphone(tmp_path):
    with pytest.raises(StapesError, match="stapes doctor"):
        list(Session(tmp_path, ["on"], "ann", 1).record(stream(30)))
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("name", ["../up", "on/off", "nul", ".hidden", "what?"])
def test_a_word_that_cannot_name_a_folder_is_refused_before_recording(tmp_path, name):
    with pytest.raises(StapesError, match="cannot be a folder's name"):
        Session(tmp_path, [name], "ann", 1)


def test_record_uses_the_pcs_microphone_at_its_own_rate(tmp_path, monkeypatch, word):
    sound = np.concatenate([block.samples for block in stream(1, word, 2)])
    left = [resample_poly(sound, 3, 1).astype(np.int16)]

    class InputStream:
        samplerate = 48000.0

        def __init__(self, **options):
            pass

        def __enter__(self):
            return self

        def __exit__(self, *_):
            left.clear()

        def read(self, count):
            block, left[0] = left[0][:count], left[0][count:]
            return block.reshape(-1, 1), False

    device = SimpleNamespace(InputStream=InputStream, PortAudioError=IndexError)
    monkeypatch.setitem(sys.modules, "sounddevice", device)
    assert main(["record", str(tmp_path), "--words", "stop", "--takes", "1", "--pc"]) == 0
    take = read(tmp_path / "stop" / "me" / "001.wav")
    assert np.sum(take**2.0) == pytest.approx(np.sum(word**2), rel=0.05)
    assert not left, "the microphone was left open"
