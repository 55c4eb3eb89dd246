"""What the engine reports of a reader, and how a story is kept in a ROM."""

import struct
import zlib
from itertools import islice, pairwise

import numpy as np
import pytest

from reading_aloud import OTHER, REST, SECOND, START, STORY, WRONG, reading, story_rom, verdicts
from stapes.chip.emulator import EmulatorChip
from stapes.chip.pc import PcChip
from stapes.errors import StapesError
from stapes.report.budget import measure, pink_noise
from stapes.rom import Rom, load, save
from stapes.rom.model import PICO, RSC164, Budget
from stapes.rom.parse import BadRomError, parse
from stapes.sound.files import RATE
from stapes.toolchain.engine import STORY_STAGES
from stapes.toolchain.source import abi, layout
from stapes.training.build.story_model import story_model
from stapes.vocabulary.lexicon import entries
from stapes.vocabulary.story import story_of

FIRST_READ = "rrrrrrrr" + "u" * 7


def of_kind(events, kind):
    return [event for event in events if event.kind == kind]


def heard(*parts, start=0, text=STORY):
    chip = PcChip(story_rom(text))
    chip.read_from(start)
    return chip.feed(reading(*parts))


def different_words(count):
    """A text in which no word comes twice, which is the worst case for the ROM."""
    words = (word for word in islice(entries(), 0, None, 7) if word.isalpha() and len(word) == 5)
    return " ".join(islice(words, count))


@pytest.mark.parametrize(
    ("parts", "expected"),
    [
        ((START, REST, SECOND), "r" * 15),
        ((START, REST), FIRST_READ),
        ((START,), "rrr" + "u" * 12),
        ((WRONG, REST), "rrmrrrrr" + "u" * 7),
        (("the rabbit", REST), "rsrrrrrr" + "u" * 7),
        ((SECOND,), "s" * 8 + "r" * 7),
        ((START, "rabbit", REST), FIRST_READ),
        ((START, START, REST), FIRST_READ),
        ((START, 3, REST), FIRST_READ),
        ((START, OTHER, REST), FIRST_READ),
        ((WRONG, "rabbit", REST), FIRST_READ),
        ((WRONG, 2, START, REST), FIRST_READ),
        ((5,), "u" * 15),
    ],
)
def test_each_word_gets_its_verdict(parts, expected):
    assert verdicts(*parts) == expected


def test_other_speech_and_noise_are_not_a_reading():
    assert verdicts(OTHER, OTHER).count("r") <= 3
    assert not of_kind(PcChip(story_rom()).listen([pink_noise(6 * RATE, 3000)]), "verdict")


def test_a_wrong_last_word_still_ends_the_sentence():
    events = heard(START, "jumped over the garden", "rabbit", 1)
    assert of_kind(events, "verdict")[-1].verdict == "misread"
    assert [event.index for event in of_kind(events, "finished")] == [7]


def test_the_place_comes_five_times_a_second_and_follows_the_reader_back():
    places = of_kind(heard(START, 1, START, REST, 3), "place")
    assert max(b.time - a.time for a, b in pairwise(places)) == pytest.approx(0.2)
    indexes = [event.index for event in places]
    assert min(indexes[indexes.index(3) :]) < 3 and indexes[-1] == 8


def test_each_sentence_is_finished_once_and_soon_after_its_last_word():
    finished = of_kind(heard(START, REST, 1, SECOND, 9), "finished")
    assert [event.index for event in finished] == [7, 14]
    assert finished[0].time < len(reading(START, REST)) / RATE + 0.5


def test_a_stall_names_the_next_word_and_is_reported_again_but_never_after_the_story():
    stuck = of_kind(heard(START, 9), "stuck")
    assert [event.index for event in stuck] == [3, 3]
    assert stuck[0].time - len(reading(START)) / RATE == pytest.approx(4, abs=0.3)
    assert not of_kind(heard(START, 3, REST, SECOND, 9), "stuck")


def test_the_reader_can_be_started_at_any_word():
    judged = of_kind(heard(REST, 1, start=3), "verdict")
    assert [(own.index, own.verdict) for own in judged] == [(at, "read") for at in range(3, 8)]
    for index in -1, 16:
        with pytest.raises(StapesError, match="from 0 to 14"):
            heard(1, start=index)
    with pytest.raises(StapesError, match="holds no story"):
        PcChip(load("commands")).read_from(0)


def test_a_lower_sensitivity_blames_a_near_miss_that_a_higher_one_lets_go():
    def blamed(sensitivity):
        chip = PcChip(story_rom(STORY.replace("carrots", "parrots").replace("shed", "bed")))
        chip.tune(sensitivity=sensitivity)
        events = chip.listen([reading(START, REST, SECOND)])
        return sum(event.verdict != "read" for event in of_kind(events, "verdict"))

    assert blamed(-10) > blamed(10)


def test_a_sentence_of_forty_words_is_followed_in_the_same_ram_as_one_of_four():
    text = " ".join([START, REST, SECOND] * 2 + [START, SECOND]) + "."
    assert verdicts(*[START, REST, SECOND] * 2, START, SECOND, text=text) == "r" * 40
    assert story_rom(text).arena_bytes == story_rom("Sam had a sock.").arena_bytes == 384


def test_600_different_words_fit_and_the_last_of_them_are_followed():
    text = f"{different_words(592)}. {START} {REST}."
    assert story_rom(text).rom_bytes <= RSC164.rom_bytes
    judged = of_kind(heard(START, REST, 1, start=592, text=text), "verdict")
    assert [(own.index, own.verdict) for own in judged] == [(at, "read") for at in range(592, 600)]


def test_a_longer_story_is_refused_with_the_budget_that_holds_it():
    text = story_of(different_words(1200))
    with pytest.raises(StapesError, match=r"1,200 words.*--rom (\d+) or --budget pico") as refusal:
        story_model(text)
    needed = int(str(refusal.value).split("--rom ")[1].split()[0])
    for budget in Budget(needed, 384), PICO:
        assert Rom("long", story_model(text, budget)).rom_bytes <= budget.rom_bytes
    with pytest.raises(StapesError, match="pass --ram 368"):
        story_model(text, Budget(needed, 300))


def test_the_thumb_code_gives_the_same_events_for_blocks_of_any_length_within_its_budget():
    rom, sound = story_rom(), reading(WRONG, "rabbit", 0.5)
    chip = EmulatorChip(rom)
    blocks = np.split(sound, np.cumsum([1, 7, 0, 313, 641, 5000] * 5))
    assert [event for block in blocks for event in chip.feed(block)] == PcChip(rom).feed(sound)
    used = measure(rom)
    assert used.stack_bytes <= 256 and used.worst_frame_load <= 0.5
    assert used.lowest_clock_hz <= 48e6


def test_only_a_rom_with_a_story_has_its_code():
    assert set(STORY_STAGES.values()) <= story_rom().linked.code.keys()
    assert load("commands").linked.code.keys().isdisjoint(STORY_STAGES.values())


def test_a_saved_story_loads_as_it_was(tmp_path):
    rom = story_rom("“Zoë,” said Mr. O\u2019Neil.\n\nThe end")
    save(rom.model, tmp_path / "story.rom")
    assert load(tmp_path / "story.rom").image == rom.image


def test_any_value_in_a_storys_fields_is_refused_or_runs_inside_the_guards():
    rom, sound = story_rom("A rabbit ran. Go!"), reading("rabbit")[3000:7000]
    first, ran, refused = 4 * rom.image[abi.H_STORY], 0, 0
    for at in range(first, first + layout.STORY_BYTES, 4):
        (old,) = struct.unpack_from("<i", rom.image, at)
        for value in -1, old + 1, 255:
            image = bytearray(rom.image)
            struct.pack_into("<i", image, at, value)
            struct.pack_into("<I", image, abi.H_CRC, zlib.crc32(image[abi.H_SIZE :]))
            try:
                EmulatorChip(Rom("changed", parse(bytes(image)))).feed(sound)
                ran += 1
            except BadRomError:
                refused += 1
    assert ran > 10 and refused > 10
