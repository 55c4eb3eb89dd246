"""Teaching and matching at the level of the arena, in the PC's build and the Thumb code at once."""

from dataclasses import replace

import numpy as np
import pytest

from benchmarks.sounds import CLEAR_WORDS, tight
from models import random_block, random_model
from stapes.chip.core import GuardedCore
from stapes.frontend.features import log_energies
from stapes.frontend.filterbank import CENTRES_HZ
from stapes.rom import load
from stapes.rom.link import EMPTY_TABLE, link
from stapes.rom.runner import Runner
from stapes.sound.files import RATE, find_sounds, read
from stapes.teaching.teacher import RomTeacher
from stapes.toolchain.source import abi, portable
from stapes.vocabulary.sets import Set, Vocabulary
from tones import BANDS, play, teachable, tone_rom

PAUSE = "....."
LONG_PAUSE = "." * 22


class Both:
    def __init__(self, model):
        self.linked, self.records = link(model), b""

    def hear(self, samples, mode, taught_word=0):
        """Return the three bytes of each event, except those that carry log filterbank energies."""
        table = self.records + EMPTY_TABLE
        pc = Runner(self.linked, table)
        core = GuardedCore(self.linked.image, len(pc.arena), table)
        pc.arena[[abi.A_MODE, abi.A_TAUGHT_WORD]] = mode, taught_word
        core.arena = pc.arena.tobytes()
        events = []
        while len(samples):
            used = pc.enter(samples[:1920])
            assert core.call(self.linked.code["entry"].start, samples[:1920].tobytes()) == used
            assert core.arena == pc.arena.tobytes()
            samples = samples[used:]
            if pc.arena[abi.A_EVENT] not in (abi.EVENT_NONE, abi.EVENT_ENERGIES):
                events.append(tuple(pc.arena[:3].tolist()))
        self.arena = pc.arena
        return events

    def teach(self, word, samples, word_set=0):
        password = word_set == abi.PASSWORD_SET
        arena = (runner := Runner(self.linked)).arena
        record = portable("table").remake(
            memoryview(arena),
            lambda count: runner.enter(np.zeros(count, np.int16)),
            log_energies(samples).tobytes(),
            password,
        )
        self.hear(samples, abi.MODE_REMAKE_WORD + password)
        assert self.arena[abi.A_TEMPLATE :].tobytes() == arena[abi.A_TEMPLATE :].tobytes()
        self.records += bytes([word, word_set]) + record

    def words(self, tune, mode=abi.MODE_WORD):
        events = self.hear(play(tune), mode)
        return [best if kind == abi.EVENT_WORD else None for kind, best, _ in events]


def taught(*tunes, rom=None):
    chip = Both(teachable(rom).model)
    for word, tune in enumerate(tunes, len(rom.words) if rom else 0):
        chip.teach(word, play(f".{tune}."))
    return chip


def test_a_taught_word_is_known_at_another_pace_and_others_are_no_match():
    chip = taught("abc", "cba", "dad")
    assert chip.words(PAUSE.join(["", "aabbc", "dad", "bdb", "ccba", ""])) == [0, 2, None, 1]


def test_a_word_longer_than_a_template_is_squeezed_and_still_told_from_its_neighbour():
    chip = taught("aabbccddaabb", "aabbccddccbb")
    assert len(chip.records) == 2 * (4 + 4 * abi.TEMPLATE_FRAMES)
    assert chip.words(f"aabbccddccbb{PAUSE}aabbccddaabb{PAUSE}") == [1, 0]


def test_more_templates_than_one_step_has_time_for_are_all_matched():
    chip = taught("abc")
    chip.records *= 200
    chip.teach(1, play("dcd."))
    assert chip.words(f"dcd{PAUSE}") == [1]


def test_taught_words_are_heard_beside_trained_ones_and_in_running_speech():
    chip = taught("dadc", rom=tone_rom(["abc"]))
    assert chip.words(f"dadc{PAUSE}abc{PAUSE}bdb{PAUSE}") == [1, 0, None]
    assert chip.words("bdbbdadcddabcd..", abi.MODE_SPOT) == [1, 0]


def test_a_taught_word_leads_where_its_set_says():
    sets = Set("asleep", {}, next="awake"), Set("awake", {"abc": "asleep"}, 2)
    chip = taught("dadc", rom=tone_rom(Vocabulary(sets, "spot")))
    assert chip.words("abc..dadc.abc..abc..", abi.MODE_SPOT) == [1, 0]


@pytest.mark.parametrize(
    ("samples", "taught_word", "verdict"),
    [
        (play(f".abc{PAUSE}"), 0, abi.TAKE_GOOD),
        (play(f".bdb{PAUSE}"), 1, abi.TAKE_GOOD),
        (play(f".bdb{PAUSE}"), 0, abi.TAKE_UNLIKE),
        (play(f".abc{PAUSE}"), 1, abi.TAKE_ALIKE),
        (play("." + "ab" * 12 + PAUSE), 1, abi.TAKE_LONG),
        (play(f".aaab{PAUSE}", 40), 1, abi.TAKE_QUIET),
        (play(f".aaaaaa{PAUSE}", 32767 * CENTRES_HZ[BANDS["a"]] / 300), 1, abi.TAKE_LOUD),
    ],
)
def test_a_take_gets_its_verdict(samples, taught_word, verdict):
    ((kind, _, found),) = taught("abc").hear(samples, abi.MODE_TEACH, taught_word)
    assert (kind, found) == (abi.EVENT_TAKE, verdict)


def test_a_password_passes_with_any_pauses_and_a_part_of_it_does_not():
    chip = taught("abd")
    chip.teach(1, play("ab.cd.da."), abi.PASSWORD_SET)
    assert chip.words(f"ab{PAUSE * 2}cd.da{PAUSE}", abi.MODE_VERIFY) == [1]
    assert chip.words(f"ab.cd{LONG_PAUSE}abd{LONG_PAUSE}", abi.MODE_VERIFY) == [None, None]
    assert chip.words(f"ab.bc.da{LONG_PAUSE}", abi.MODE_VERIFY) == [None]
    assert chip.words("cb" * 40 + LONG_PAUSE, abi.MODE_VERIFY) == [None]
    assert 1 not in chip.words(f"abcdda{PAUSE}")


@pytest.mark.parametrize("seed", range(4))
def test_the_kernels_agree_with_their_references_on_random_templates(seed):
    random = np.random.default_rng(seed)
    model = random_model(seed)
    weights = random.integers(-128, 128, (33, model.unit_weights.shape[1]))
    bias = -50 * weights.sum(1) + 3500
    weights[0], bias[0] = 0, 512  # always speech
    matcher = random_block(random, 0, 16, 8)
    teaching = replace(teachable().model.teaching, matcher=matcher)
    chip = Both(replace(model, unit_weights=weights, unit_bias=bias, teaching=teaching))
    sounds = [read(path) for path in find_sounds(CLEAR_WORDS)[:3]]
    for word, samples in enumerate(sounds, 4):
        chip.teach(word, samples)
    assert len(set(chip.records)) > 20
    chip.hear(np.concatenate(sounds), abi.MODE_SPOT)
    chip.teach(7, sounds[0], abi.PASSWORD_SET)
    chip.hear(sounds[0], abi.MODE_VERIFY)

    tones = Both(replace(teachable().model, teaching=teaching))
    tones.records = chip.records
    assert len(tones.words(f"abcd{PAUSE}abcdabcdab{PAUSE}")) == 2


@pytest.mark.parametrize("lead_s", [0.1, 1.5])
def test_a_take_in_loud_noise_is_too_noisy_however_soon_it_starts(lead_s):
    word = tight(read(find_sounds(CLEAR_WORDS / "zero")[0])) // 4
    verdicts = []
    for below in (100, 3):
        sound = np.pad(word, (int(lead_s * RATE), RATE // 2))
        sound += np.random.default_rng(0).normal(0, word.std() / below, len(sound)).astype(np.int16)
        verdicts.append(RomTeacher(load("teach")).hear("zero", sound).verdict)
    assert verdicts == [abi.TAKE_GOOD, abi.TAKE_NOISY]
