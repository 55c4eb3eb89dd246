"""What training decides before it opens a file."""

import re
from pathlib import Path

import numpy as np
import pytest

from stapes.engine.link import link
from stapes.engine.model import RSC164, Budget, Model, Word
from stapes.errors import StapesError
from stapes.training.network import initial_weights
from stapes.training.plan import plan, require_fit
from stapes.training.quantize import quantize_blocks, quantize_units
from stapes.training.sources import choose
from stapes.vocabulary.sets import Set, Vocabulary


def touch(folder, names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).touch()
    return folder


def named(count, prefix="word"):
    return [f"{prefix} {number}" for number in range(count)]


@pytest.mark.parametrize("form", ["{word}/p{speaker}_{take}.wav", "{word}/p{speaker}/{take}.wav"])
def test_no_speaker_is_on_both_sides_of_the_split(tmp_path, form):
    names = [
        form.format(word=word, speaker=speaker, take=take)
        for word in ("go", "stop")
        for speaker in range(20)
        for take in range(2)
    ]
    sources = choose([touch(tmp_path, names)])
    held = {clip.speaker for clip in sources.held_clips}
    assert len(held) == sources.strangers == 2
    assert not held & {clip.speaker for clip in sources.clips}
    assert len(sources.clips) + len(sources.held_clips) == 80


@pytest.mark.parametrize(
    ("form", "note"), [("{}.wav", "Speakers are unknown"), ("ann_{}.wav", "Speakers: 1")]
)
def test_without_enough_known_speakers_nothing_is_claimed_of_strangers(tmp_path, form, note):
    names = [f"{word}/{form.format(take)}" for word in ("go", "stop") for take in range(10)]
    sources = choose([touch(tmp_path, names)])
    assert sources.strangers == 0
    assert note in sources.notes[0]
    assert sorted(clip.word for clip in sources.held_clips) == ["go", "stop"]


def test_a_word_with_unknown_speakers_leaves_the_others_split_by_speaker(tmp_path):
    names = [f"go/p{speaker}_{take}.wav" for speaker in range(10) for take in range(3)]
    sources = choose([touch(tmp_path, names + [f"stop/{take}.wav" for take in range(9)])])
    assert [clip.word for clip in sources.held_clips] == ["go", "go", "go", "stop"]
    assert len({clip.speaker for clip in sources.held_clips[:3]}) == 1
    assert sources.strangers == 0


def test_a_speech_commands_download_is_read_as_it_is(tmp_path):
    names = [
        f"{word}/{speaker:08x}_nohash_0.wav" for word in ("go", "bed", "no") for speaker in range(9)
    ]
    touch(tmp_path, [*names, "_background_noise_/tap.wav", "README.md"])
    (tmp_path / "validation_list.txt").write_text("\n".join(names[::9]))
    sources = choose([tmp_path], ["No", "go"])
    assert sources.vocabulary.words == ("no", "go")
    assert {clip.path for clip in sources.held_clips} == {tmp_path / names[0], tmp_path / names[18]}
    assert (len(sources.others), sources.held_others) == (8, [tmp_path / names[9]])
    assert sources.noise == [tmp_path / "_background_noise_/tap.wav"]


def test_sound_that_holds_a_word_is_not_taught_as_no_match(tmp_path):
    words = touch(
        tmp_path / "words", [f"{word}/{n}.wav" for word in ("no", "know") for n in range(5)]
    )
    talk = touch(tmp_path / "talk", ["a.wav", "b.wav"])
    (talk / "transcripts.tsv").write_text("a.wav\tI know that\nb.wav\tnothing at all\n")
    assert choose([words], ["no"], [talk, words]).others == [talk / "b.wav"]


@pytest.mark.parametrize(
    ("words", "cause"), [((), '"stop" has 4.*at least 5'), (["go", "halt"], "no folder.*halt")]
)
def test_a_word_without_enough_clips_is_named(tmp_path, words, cause):
    touch(tmp_path, [f"go/{n}.wav" for n in range(5)] + [f"stop/{n}.wav" for n in range(4)])
    with pytest.raises(StapesError, match=cause):
        choose([tmp_path], words)


def test_a_folder_with_no_words_says_what_is_needed(tmp_path):
    with pytest.raises(StapesError, match=re.escape(str(Path(tmp_path, "yes")))):
        choose([touch(tmp_path, ["a.wav"])])


def test_what_is_said_to_fit_does_and_no_more():
    with pytest.raises(StapesError, match="60 words need") as caught:
        require_fit(Vocabulary.of(named(60)), RSC164)
    most, ram = map(int, re.search(r"use (\d+) words.*--ram (\d+)", str(caught.value)).groups())
    require_fit(Vocabulary.of(named(most)), RSC164)
    require_fit(Vocabulary.of(named(60)), Budget(65536, ram))
    for count, budget in [(most + 1, RSC164), (60, Budget(65536, ram - 1))]:
        with pytest.raises(StapesError, match="RAM"):
            require_fit(Vocabulary.of(named(count)), budget)
    with pytest.raises(StapesError, match=r"--rom \d+"):
        require_fit(Vocabulary.of(named(3)), Budget(9000, 384))


@pytest.mark.parametrize("seed", range(10))
def test_a_plan_links_within_its_budget(seed):
    random = np.random.default_rng(seed)
    sizes = random.integers(1, 30, random.integers(1, 4))
    sets = (
        Set(str(n), dict.fromkeys(named(size, f"set {n}"), "0")) for n, size in enumerate(sizes)
    )
    vocabulary = Vocabulary(tuple(sets))
    budget = Budget(int(random.integers(33000, 70000)), int(random.choice([384, 386, 500])))
    shape, states = plan(vocabulary, random.uniform(8, 90, len(vocabulary.words)), budget)
    chains = np.cumsum([1, *states])
    weights = initial_weights(shape, chains[-1], random)
    words = tuple(
        Word(name, tuple(range(*chains[n : n + 2])), 0, 0, 9)
        for n, name in enumerate(vocabulary.words)
    )
    blocks = quantize_blocks(shape, weights, random.integers(0, 128, (9, 4, 48), np.uint8))
    rest = words, vocabulary.numbered(), "word", 5, np.zeros(128, int), budget
    linked = link(Model(blocks, *quantize_units(weights), *rest))
    assert budget.rom_bytes - 4500 < len(linked.image) <= budget.rom_bytes
    assert linked.arena_bytes <= budget.ram_bytes
