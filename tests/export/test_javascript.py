"""The JavaScript module by itself, in Node.js."""

import json

import numpy as np
import pytest
from exported import node, spoken

from benchmarks.libraries import web_bytes
from stapes.chip.pc import PcChip
from stapes.export.web import export_web
from stapes.frontend.features import log_energies
from stapes.rom import load
from stapes.sound.files import RATE


@pytest.fixture(scope="module")
def probe(tmp_path_factory):
    folder = tmp_path_factory.mktemp("web")
    export_web(load("digits"), folder)
    return lambda body, given=b"": json.loads(node("probe.mjs", folder, body, given=given))


def test_the_webassembly_and_its_scripts_are_within_60_kb():
    assert "stapes.wasm" in web_bytes() and sum(web_bytes().values()) <= 60_000


def test_finishing_a_recording_ends_its_last_sentence(probe):
    samples = spoken("five")[: -RATE // 2]
    body = "const s = samplesOf(0); return [recogniser.feed(s), recogniser.finish(s.at(-1))]"
    during, after = probe(body, samples.tobytes())
    expected = [event.best for event in PcChip(load("digits")).listen([samples])]
    assert (during, [event["best"] for event in after]) == ([], expected) and expected


def test_a_damaged_or_mismatched_rom_is_refused(probe):
    changes = [
        "f.image[5000] ^= 1",
        "f.image = f.image.subarray(0, 9000)",
        "f.image = new Uint8Array(0)",
        "f.image = new Uint8Array(1e7)",
        "f.rom.crc ^= 1",
        "f.rom.layout ^= 1",
    ]
    attempts = (
        f"await refusal(() => {{ const f = filesOf(folder); {own}; return load(folder, f) }})"
        for own in changes
    )
    assert all("Export it again" in own for own in probe(f"return [{', '.join(attempts)}]"))


def test_a_bad_setting_is_refused_and_changes_nothing(probe):
    calls = {
        "tune({mode: 'spot', sensitivity: 11})": "from -10 to 10",
        "tune({sensitivity: 0.5})": "whole number",
        "tune({sensitivity: 2 ** 32})": "whole number",
        "tune({mode: 'toString'})": "word, spot, verify",
        "tune({mode: 'verify'})": "no passwords",
        "tune({strictness: 'lax'})": "lenient",
        "enter('kitchen')": 'no set "kitchen"',
        "feed(new Float32Array(9))": "Int16Array",
    }
    attempts = ", ".join(f"await refusal(() => recogniser.{call})" for call in calls)
    *messages, tuning = probe(f"return [{attempts}, recogniser.tuning]")
    assert all(part in own for part, own in zip(calls.values(), messages, strict=True))
    assert tuning == {"mode": "word", "sensitivity": 0, "strictness": "strict"}


def test_the_bands_are_the_front_ends_log_energies(probe):
    samples = spoken("stop")[:RATE]
    body = """const s = samplesOf(0);
        return Array.from({length: 50}, (_, n) => {
            recogniser.feed(s.subarray(320 * n, 320 * n + 320));
            return [...recogniser.bands];
        })"""
    bands, expected = np.array(probe(body, samples.tobytes())), log_energies(samples)
    assert (bands[bands > 0] == expected[bands > 0]).all()
    assert bands[expected > expected.max() - 100].all()


@pytest.mark.parametrize("rate", [8000, 16000, 44100, 48000, 96000])
def test_the_resampler_keeps_speech_and_removes_what_would_alias(probe, rate):
    pitches = [pitch for pitch in (300, 3000, 7000, 9000, 15000) if pitch < rate / 2]
    body = f"""const {{ Resampler }} = await moduleOf(folder, "stapes-resampler.js");
        return {pitches}.map((pitch) => {{
            const [resampler, made] = [new Resampler({rate}), []];
            const wave = (at) => Math.sin(2 * Math.PI * pitch * at / {rate}) / 2;
            for (let at = 0; at < {rate}; at += 100) {{
                const block = Float32Array.from({{length: 100}}, (_, n) => wave(at + n));
                made.push(...resampler.convert(block));
            }}
            return made;
        }})"""
    for pitch, made in zip(pitches, probe(body), strict=True):
        wanted = 16384 * np.sin(2 * np.pi * pitch * np.arange(len(made)) / RATE) * (pitch < 8000)
        assert RATE - 70 <= len(made) <= RATE
        assert np.abs(made - wanted)[100:].max() < 16384 / 300
