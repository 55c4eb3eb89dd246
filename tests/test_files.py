import os
import struct
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from scipy.signal import correlate

from sounds import FORMATS, save
from stapes.errors import StapesError
from stapes.sound.decoding import SoundError
from stapes.sound.files import RATE, find_sounds, read, stream, wav_bytes

TIME = np.arange(3 * RATE) / RATE
SWEEP = (12000 * np.hanning(len(TIME)) * np.sin(2 * np.pi * (200 + 500 * TIME) * TIME)).astype("i2")


def error_db(heard, clean=SWEEP):
    """What differs once the two are lined up, against the clean sound."""
    heard = np.pad(heard.astype(float), 400)
    start = correlate(heard, clean.astype(float), "valid").argmax()
    difference = heard[start : start + len(clean)] - clean
    return 20 * np.log10(difference.std() / clean.std() + 1e-9)


@pytest.mark.parametrize(("suffix", "codec", "rate"), FORMATS)
def test_every_format_gives_the_clean_sound(tmp_path, suffix, codec, rate):
    heard = read(save(tmp_path / f"a{suffix}", SWEEP, codec, rate))
    assert abs(len(heard) - len(SWEEP)) < 800
    assert error_db(heard) < -20


@pytest.mark.parametrize("gains", [(1,), (1, 1), (1, 0), (0, 1), (0, 0, 0, 1, 0, 0, 0, 0)])
def test_silent_channels_change_nothing(tmp_path, gains):
    assert np.array_equal(read(save(tmp_path / "a.wav", SWEEP, gains=gains)), SWEEP)


@pytest.mark.parametrize("gains", [(1, -1), (0, 1, -1, 1, 0, 0, -1, 0)])
def test_channels_in_opposite_phase_do_not_cancel(tmp_path, gains):
    assert np.array_equal(read(save(tmp_path / "a.wav", SWEEP, gains=gains)), SWEEP)


def test_opposite_phase_is_found_after_a_long_wait_in_noise(tmp_path):
    both = np.random.default_rng(0).normal(0, 100, (30 * RATE, 2))
    both[-len(SWEEP) :] += np.outer(SWEEP, (1, -0.8))
    heard = read(save(tmp_path / "a.wav", both))[-len(SWEEP) :]
    assert np.std(heard - 0.9 * SWEEP) < 75


@pytest.mark.parametrize("spare", [0, 1])
@pytest.mark.parametrize(
    "noise",
    [
        30 * np.sin(2 * np.pi * 50 * TIME),
        20000 * np.sin(2 * np.pi * 59.9 * TIME),
        3000 * np.sign(np.sin(2 * np.pi * 50.1 * TIME)) * (TIME > 0.2),
        np.random.default_rng(0).normal(500, 300, len(TIME)),
    ],
    ids=["faint hum", "loud hum", "buzz that starts late", "hiss"],
)
def test_a_spare_channel_with_only_hum_is_left_out(tmp_path, spare, noise):
    both = np.insert(SWEEP[:, None].astype(float), spare, noise, axis=1)
    assert np.array_equal(read(save(tmp_path / "a.wav", both)), SWEEP)


def test_two_speakers_on_a_channel_each_are_averaged(tmp_path):
    both = np.random.default_rng(0).integers(-20, 20, (40 * RATE, 2))
    both[: len(SWEEP), 0] += SWEEP
    both[5 * RATE :][: len(SWEEP), 1] += SWEEP // 10
    both[-len(SWEEP) :, 0] += SWEEP
    assert np.array_equal(read(save(tmp_path / "a.wav", both)), np.rint(both.mean(axis=1)))


def test_a_channel_that_first_speaks_late_is_heard(tmp_path):
    both = np.random.default_rng(0).integers(-20, 20, (40 * RATE, 2))
    both[: len(SWEEP), 0] += SWEEP
    both[-len(SWEEP) :, 1] += SWEEP
    heard = read(save(tmp_path / "a.wav", both))[-len(SWEEP) :]
    assert np.array_equal(heard, np.rint(both.mean(axis=1))[-len(SWEEP) :])


def test_the_sound_before_damage_comes_before_the_error(tmp_path):
    path = save(tmp_path / "a.wav", SWEEP)
    os.truncate(path, path.stat().st_size - 2 * RATE)
    blocks = stream(path)
    assert np.array_equal(np.concatenate([next(blocks), next(blocks)]), SWEEP[: 2 * RATE])
    with pytest.raises(SoundError, match="cut short"):
        list(blocks)


@pytest.mark.parametrize("rate", [8000, 44100, 48000, 192000])
def test_resampling_makes_no_click_of_a_dc_offset(tmp_path, rate):
    heard = read(save(tmp_path / "a.wav", np.zeros(RATE), rate=rate, offset=0.25))
    assert np.abs(heard - 8192).max() <= 2


def test_an_m4a_with_a_dc_offset_ends_without_a_click(tmp_path):
    heard = read(save(tmp_path / "a.m4a", np.zeros(RATE), "aac", 44100, offset=0.25))
    assert len(heard) == RATE
    assert heard[RATE // 2 :].min() > 7500


def test_sound_above_8_khz_does_not_fold_down(tmp_path):
    whistle = 30000 * np.hanning(48000) * np.sin(2 * np.pi * 13000 / 48000 * np.arange(48000))
    content = bytearray(wav_bytes(whistle.astype(np.int16)))
    struct.pack_into("<II", content, 24, 48000, 96000)
    (tmp_path / "a.wav").write_bytes(content)
    assert np.abs(read(tmp_path / "a.wav")).max() < 30


def test_floats_past_full_scale_clip_and_do_not_wrap(tmp_path):
    heard = read(save(tmp_path / "a.wav", SWEEP, "pcm_f32le", gains=(8,)))
    assert np.array_equal(heard, (SWEEP.astype(int) * 8).clip(-32768, 32767))


@pytest.mark.parametrize("name", ["свет 灯 100%d.wav", "really an m4a.mp3", "-i.wav"])
def test_a_name_does_not_matter(tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    path = save(tmp_path / "a.m4a", SWEEP, "alac").rename(name)
    assert np.array_equal(read(path), SWEEP)


def test_a_tag_in_an_old_windows_encoding_does_not_matter(tmp_path):
    clean = wav_bytes(SWEEP)
    tag = b"LIST" + struct.pack("<I", 18) + b"INFOINAM" + struct.pack("<I", 6) + b"arr\xeat\0"
    (tmp_path / "a.wav").write_bytes(clean[:36] + tag + clean[36:])
    assert np.array_equal(read(tmp_path / "a.wav"), SWEEP)


@pytest.mark.parametrize("length", [0, 0x7FFFF000, 0x80000000, 0xFFFFFFFF])
def test_a_wav_recorded_through_a_pipe_is_whole(tmp_path, length):
    content = bytearray(wav_bytes(SWEEP))
    struct.pack_into("<I", content, 40, length)
    (tmp_path / "a.wav").write_bytes(content)
    assert np.array_equal(read(tmp_path / "a.wav"), SWEEP)


@pytest.mark.parametrize("length", [2, 2 * RATE, 6 * RATE - 2000])
def test_a_wav_whose_header_was_last_written_early_is_whole(tmp_path, length):
    content = bytearray(wav_bytes(SWEEP))
    struct.pack_into("<I", content, 4, length + 36)
    struct.pack_into("<I", content, 40, length)
    (tmp_path / "a.wav").write_bytes(content)
    assert np.array_equal(read(tmp_path / "a.wav"), SWEEP)


@pytest.mark.parametrize(
    ("suffix", "before", "kind"), [(".aiff", b"SSND", ">I"), (".caf", b"data", ">Q")]
)
def test_sound_past_the_stated_length_of_another_format_is_named(tmp_path, suffix, before, kind):
    path = save(tmp_path / f"a{suffix}", SWEEP, "pcm_s16be")
    content = bytearray(path.read_bytes())
    struct.pack_into(kind, content, content.index(before) + 4, 4 * RATE)
    path.write_bytes(content)
    with pytest.raises(SoundError, match="is damaged"):
        read(path)


@pytest.mark.parametrize(
    "tag",
    [b"iXML" + struct.pack("<I", 4000) + b"x" * 4000, b"ID3\3" + b"\0" * 4000, b"TAG" + b"x" * 125],
    ids=["chunk", "ID3v2", "ID3v1"],
)
def test_a_tag_after_the_samples_is_not_sound(tmp_path, tag):
    (tmp_path / "a.wav").write_bytes(wav_bytes(SWEEP) + tag)
    assert np.array_equal(read(tmp_path / "a.wav"), SWEEP)


def test_wavs_joined_end_to_end_are_named(tmp_path):
    (tmp_path / "a.wav").write_bytes(wav_bytes(SWEEP) * 2)
    with pytest.raises(SoundError, match="several files joined"):
        read(tmp_path / "a.wav")


@pytest.mark.parametrize(
    ("tag", "kind", "scale"), [(1, ">i2", 1), (1, ">i4", 65536), (3, ">f4", 2**-15)]
)
def test_a_big_endian_wav_gives_the_same_samples(tmp_path, tag, kind, scale):
    data = (np.repeat(SWEEP, 2).astype(float) * scale).astype(kind).tobytes()
    width = np.dtype(kind).itemsize
    header = struct.pack(">4sI8sI", b"RIFX", len(data) + 36, b"WAVEfmt ", 16)
    header += struct.pack(">HHIIHH", tag, 2, RATE, 2 * width * RATE, 2 * width, 8 * width)
    (tmp_path / "a.wav").write_bytes(header + b"data" + struct.pack(">I", len(data)) + data)
    assert np.array_equal(read(tmp_path / "a.wav"), SWEEP)


def test_mp3s_joined_end_to_end_are_read_through(tmp_path):
    parts = [save(tmp_path / f"{rate}.mp3", SWEEP, "libmp3lame", rate) for rate in (44100, 22050)]
    (tmp_path / "a.mp3").write_bytes(b"".join(part.read_bytes() for part in parts))
    assert len(read(tmp_path / "a.mp3")) == pytest.approx(2 * len(SWEEP), rel=0.05)


@pytest.mark.parametrize(
    ("suffix", "codec", "options"),
    [
        (".wav", "pcm_s16le", {}),
        (".flac", "flac", {}),
        (".opus", "libopus", {}),
        (".mp3", "libmp3lame", {}),
        (".m4a", "aac", {}),
        (".m4a", "aac", {"movflags": "faststart"}),
        (".mp4", "aac", {"movflags": "empty_moov", "frag_duration": "700000"}),
        (".wav", "pcm_s16le", {"rf64": "always"}),
        (".w64", "pcm_s16le", {}),
        (".aiff", "pcm_s16be", {}),
        (".caf", "pcm_s16be", {}),
        (".caf", "alac", {}),
        (".au", "pcm_s16be", {}),
        (".webm", "libopus", {}),
        (".webm", "libopus", {"live": "1"}),
        (".mka", "flac", {}),
        (".avi", "pcm_s16le", {}),
        (".wma", "wmav2", {}),
        (".wv", "wavpack", {}),
    ],
)
@pytest.mark.parametrize("share", [0.002, 0.5, 0.8])
def test_a_truncated_file_is_named(tmp_path, suffix, codec, options, share):
    path = save(tmp_path / f"a{suffix}", SWEEP, codec, 48000, **options)
    assert len(read(path)) == pytest.approx(len(SWEEP), rel=0.03)
    os.truncate(path, int(path.stat().st_size * share))
    with pytest.raises(SoundError, match=rf"a\{suffix} is (cut short|damaged)"):
        read(path)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "is empty"),
        (wav_bytes(SWEEP[:0]), "holds no sound"),
        (b"remember to record this one\n" * 99, "is not sound"),
        (b"ffconcat version 1.0\nfile other.wav\n", "is not sound"),
        (b"#EXTM3U\n#EXT-X-TARGETDURATION:3\n#EXTINF:3,\nother.wav\n#EXT-X-ENDLIST\n", "not sound"),
        (wav_bytes(SWEEP).replace(struct.pack("<I", RATE), b"\1\0\0\0", 1), "1 samples a second"),
    ],
    ids=["empty", "header alone", "text", "concat list", "playlist", "absurd rate"],
)
def test_a_file_that_is_no_recording_is_named_with_the_cause(tmp_path, content, cause):
    save(tmp_path / "other.wav", SWEEP)
    (tmp_path / "a.wav").write_bytes(content)
    with pytest.raises(SoundError, match=rf"a\.wav .*{cause}"):
        read(tmp_path / "a.wav")


def test_samples_that_are_not_numbers_are_damage(tmp_path):
    with pytest.raises(SoundError, match="not numbers"):
        read(save(tmp_path / "a.wav", SWEEP, "pcm_f32le", offset=np.nan))


@pytest.mark.parametrize(("suffix", "codec", "rate"), FORMATS[1::2])
def test_random_damage_gives_sound_or_a_message(tmp_path, suffix, codec, rate):
    random = np.random.default_rng(0)
    path = save(tmp_path / f"a{suffix}", SWEEP[RATE : RATE + 4000], codec, rate)
    clean = np.frombuffer(path.read_bytes(), np.uint8)
    for reach in [64, 512, len(clean)] * 8:
        damaged = clean.copy()
        damaged[random.integers(min(reach, len(clean)), size=3)] = random.integers(256, size=3)
        path.write_bytes(damaged.tobytes())
        try:
            assert read(path).dtype == np.int16
        except SoundError as error:
            assert str(path) in str(error)


@pytest.mark.parametrize(("channels", "seconds", "most"), [(1, 3600, 2e6), (2, 300, 4e6)])
def test_a_long_file_is_streamed_in_constant_memory(tmp_path, channels, seconds, most):
    header, length = bytearray(wav_bytes(SWEEP[:0])), seconds * RATE * 2 * channels
    struct.pack_into("<HIIH", header, 22, channels, RATE, RATE * 2 * channels, 2 * channels)
    struct.pack_into("<I", header, 40, length)
    (tmp_path / "a.wav").write_bytes(header)
    os.truncate(tmp_path / "a.wav", len(header) + length)
    tracemalloc.start()
    try:
        assert sum(map(len, stream(tmp_path / "a.wav"))) == seconds * RATE
        assert tracemalloc.get_traced_memory()[1] < most
    finally:
        tracemalloc.stop()


def test_threads_read_the_same_samples(tmp_path):
    path = save(tmp_path / "a.opus", SWEEP, "libopus", 48000)
    with ThreadPoolExecutor(4) as pool:
        assert {heard.tobytes() for heard in pool.map(read, [path] * 8)} == {read(path).tobytes()}


def test_sounds_are_found_at_any_depth_without_the_clutter(tmp_path):
    wanted = ["B.MP3", "a.wav", "dir.wav/c.flac", "x/y/z/d.m4a"]
    clutter = [".DS_Store", "._a.wav", "notes.txt", "__MACOSX/a.wav", ".Trash/a.wav"]
    for name in wanted + clutter:
        (tmp_path / ".top" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / ".top" / name).touch()
    assert find_sounds(tmp_path / ".top") == [tmp_path / ".top" / name for name in wanted]


def test_a_recording_is_found_whatever_its_name_ends_in(tmp_path):
    wanted = ["a.3gp", "b.MOV", "c.wma", "take", "take.2"]
    for name in [*wanted, "take.wav.bak"]:
        (tmp_path / name).write_bytes(wav_bytes(SWEEP))
    (tmp_path / "photo.heic").write_bytes(b"\0\0\0\x18ftypheic")
    (tmp_path / "LICENSE").write_text("ID3 tags are free")
    assert find_sounds(tmp_path) == [tmp_path / name for name in wanted]


def test_samples_with_no_header_are_named_and_not_passed_over(tmp_path):
    (tmp_path / "a.pcm").write_bytes(SWEEP.tobytes())
    with pytest.raises(SoundError, match=r"a\.pcm has no header"):
        read(*find_sounds(tmp_path))


@pytest.mark.skipif(os.name == "nt", reason="Windows makes links only for an administrator")
def test_links_are_followed_but_not_round_a_loop(tmp_path):
    save(tmp_path / "elsewhere/a.wav", SWEEP)
    (tmp_path / "top").mkdir()
    (tmp_path / "top/link").symlink_to(tmp_path / "elsewhere")
    (tmp_path / "top/loop").symlink_to(tmp_path / "top")
    (tmp_path / "top/up").symlink_to(tmp_path)
    (tmp_path / "elsewhere/back").symlink_to(tmp_path / "top")
    for name in ("itself", "itself.wav"):
        (tmp_path / "top" / name).symlink_to(name)
    assert find_sounds(tmp_path / "top") == [tmp_path / "top/link/a.wav"]


def test_a_missing_path_is_named(tmp_path):
    with pytest.raises(StapesError, match=r"a\.wav does not exist"):
        find_sounds(tmp_path / "a.wav")
    with pytest.raises(SoundError, match=r"a\.wav cannot be read"):
        read(tmp_path / "a.wav")
