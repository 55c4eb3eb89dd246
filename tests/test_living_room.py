"""Talk, music, beeps, echoes and near phrases: single cases, floors, and `stapes eval --room`."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

from benchmarks import building, grammars, lamp
from benchmarks import living_room as bench
from benchmarks.sounds import CLEAR_WORDS, sounds
from benchmarks.teaching import learn
from stapes.chip.pc import PcChip
from stapes.cli.main import main
from stapes.report import metrics, room
from stapes.report.metrics import Share
from stapes.rom import Rom, load
from stapes.sound import living_room, synthetic
from stapes.sound.files import RATE, read, wav_bytes
from stapes.teaching.passwords import verify

CASES = Path(__file__).with_name("cases")


def obeyed(rom, case):
    return [event for event in PcChip(rom).listen([read(CASES / f"{case}.flac")]) if event.word]


@pytest.fixture(scope="module")
def drafts():
    return {
        "lamp": Rom("lamp", building.trained(lamp.COMMANDS, specialise=False).model),
        "timer": Rom("timer", grammars.made(grammars.TIMER)),
    }


@pytest.mark.parametrize(
    "case",
    [
        *("lamp/are-the-lights-on", "lamp/right-on", "lamp/highlight"),
        *("timer/dont-cancel-the-timer", "timer/set-a-timer-for-ten-days"),
        "timer/set-a-timer-for-half-a-minute",
    ],
)
def test_a_near_phrase_is_no_match(drafts, case):
    assert not obeyed(drafts[case.partition("/")[0]], case)


@pytest.mark.parametrize(
    ("case", "text", "within_s"),
    [
        ("lamp/lights-on-over-faint-talk", "lights on", 0.5),
        ("timer/cancel-over-faint-talk", "cancel the timer", 1),
    ],
)
def test_the_near_speaker_is_answered_while_talk_goes_on(drafts, case, text, within_s):
    sound = np.abs(read(CASES / f"{case}.flac") / 1)
    end_s = np.flatnonzero(sound > sound.max() / 4)[-1] / RATE
    (event,) = obeyed(drafts[case.partition("/")[0]], case)
    assert event.word == text and event.time - end_s <= within_s


@pytest.mark.parametrize(
    ("case", "words"),
    [
        ("computer/commuter", []),
        ("computer/beep-then-stop", ["computer", "stop"]),
        ("digits/beeps", []),
    ],
)
def test_the_shipped_roms_obey_only_what_was_said(case, words):
    assert [event.word for event in obeyed(load(case.partition("/")[0]), case)] == words


def test_a_taught_phrase_is_not_taken_for_its_opposite():
    takes = list(sounds(CASES / "taught" / "takes").values())
    rom, refused = learn(load("teach"), {"turn on": takes})
    assert not refused and not obeyed(rom, "taught/turn-off")
    assert [event.word for event in PcChip(rom).listen([takes[0]])] == ["turn on"]


@pytest.mark.parametrize(
    "case",
    [
        "yellow-monkey-dishwasher",
        pytest.param(
            "purple-donkey-dishwasher",
            marks=pytest.mark.xfail(
                strict=True,
                reason="the embeddings of monkey and donkey differ no more than takes do",
            ),
        ),
    ],
)
def test_a_password_with_one_word_wrong_is_refused(case):
    takes = [read(path) for path in sorted(CASES.glob("password/saying-*"))]
    chip = PcChip(learn(load("teach"), {"owner": takes}, True)[0])
    assert verify(chip, [takes[0]]).accepted
    assert not verify(chip, [read(CASES / "password" / f"{case}.flac")]).accepted


def test_backgrounds_and_rooms_have_the_levels_that_they_claim():
    clip, random = read(CLEAR_WORDS / "stop" / "rms_0.opus"), np.random.default_rng(0)
    padded = np.pad(clip, (living_room.LEAD_SAMPLES, living_room.TAIL_SAMPLES), "edge")
    added = living_room.over(clip, [read(living_room.TALK)], 20, random) - padded
    assert added.std() == pytest.approx(clip.std() / 10, rel=0.02)
    far = living_room.far(clip, random)
    assert far[: len(clip)].std() == pytest.approx(clip.std() / 4, rel=0.02)


def test_calibration_sorts_answers_by_confidence():
    answers = [(0.2, False), (0.5, True), (0.95, True), (1, True), (0.99, False)]
    expected = {(0, 0.5): Share(0, 1), (0.5, 0.8): Share(1, 1), (0.95, 1): Share(2, 3)}
    assert metrics.calibration(answers) == expected


def test_eval_plays_words_in_a_room_and_leaves_out_what_it_cannot(tmp_path, capsys):
    shutil.copytree(CLEAR_WORDS, tmp_path / "words")
    (tmp_path / "words/go/long.wav").write_bytes(wav_bytes(np.zeros(31 * RATE, np.int16)))
    (tmp_path / "words/go/silent.wav").write_bytes(wav_bytes(np.zeros(100, np.int16)))
    options = ["--room", "--json", "--report", str(page := tmp_path / "page.html")]
    assert main(["eval", "commands", str(tmp_path / "words"), *options]) == 0
    result = json.loads(capsys.readouterr().out)
    rows = {row["condition"]: row for row in result["room"]}
    assert len(rows) == 10 and {row["clips"] for row in rows.values()} == {31}
    assert rows["talk 30 dB under the speaker"]["right"] >= 0.8
    assert rows["talk 10 dB under the speaker"]["right"] < rows["as recorded"]["right"]
    assert rows["only a beep or a chime"]["wrong"] == 0
    assert sum(band["answers"] for band in result["calibration"]) > 5 * 31
    assert all(text in page.read_text("utf-8") for text in (*rows, "<h2>Calibration"))


def test_eval_judges_sentences_in_a_room_by_their_slots(tmp_path, capsys):
    for name in "five", "zero":
        shutil.copy(next((CLEAR_WORDS / name).iterdir()), tmp_path / f"{name}.opus")
    (tmp_path / "transcripts.tsv").write_text("five.opus\tnine\nzero.opus\toh\n")
    assert main(["eval", "digits", str(tmp_path), "--room"]) == 0
    (line,) = (own for own in capsys.readouterr().out.splitlines() if "as recorded" in own)
    assert line.count("50.0% (1 of 2)") == 2


@pytest.fixture(scope="module")
def commands(corpus):
    return bench.words_of(corpus / "commands" / "dev")


@pytest.fixture(scope="module")
def changes(corpus):
    talk = list(sounds(corpus / "reading" / "dev").values())
    random = np.random.default_rng(0)
    return {own.name: own.change for own in room.conditions(talk, [synthetic.music(random)])}


@pytest.mark.xdist_group("living room")
@pytest.mark.parametrize(
    ("condition", "least"),
    [
        ("talk 30 dB under the speaker", 0.85),
        ("talk 20 dB under the speaker", 0.76),  # the figure varies by a point with the talk drawn
        # The next limit keeps this expected failure from hiding its getting worse.
        pytest.param(
            "talk 10 dB under the speaker",
            0.5,
            marks=pytest.mark.xfail(reason="this limit is not met yet", strict=True),
        ),
        ("talk 10 dB under the speaker", 0.42),
        ("1 to 3 m away, with echoes", 0.8),
    ],
)
def test_commands_are_accepted_in_a_living_room(commands, changes, condition, least):
    right, wrong = bench.Tester().play(load("commands"), commands, changes[condition])
    assert right.rate >= least and wrong.rate <= 0.05


@pytest.mark.xdist_group("living room")
def test_a_beep_after_the_wake_word_is_no_command(corpus, commands):
    clips = bench.after_wake_word(corpus, commands[::4], beeps=True)
    right, wrong = bench.Tester().play(load("computer"), clips, ignored="computer")
    assert right.rate >= 0.8 and wrong.rate <= 0.03


@pytest.mark.xdist_group("living room")
def test_digits_rejects_what_is_not_digits(corpus):
    rom = load("digits")
    kinds = bench.outside(corpus, rom).values()
    for clips, most in zip(kinds, (0.01, 0.02, 0.12, 0.12), strict=True):
        assert bench.Tester().play(rom, clips)[1].rate <= most
