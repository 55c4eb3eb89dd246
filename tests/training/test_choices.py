"""What training decides before it opens a file."""

import re
from pathlib import Path

import pytest

from stapes.errors import StapesError
from stapes.training.sources import choose
from stapes.vocabulary.sets import Vocabulary


def touch(folder, names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).touch()
    return folder


@pytest.mark.parametrize(
    "form", ["{word}/p{speaker}_{number}.wav", "{word}/p{speaker}/{number}.wav"]
)
def test_no_speaker_is_on_both_sides_of_the_split(tmp_path, form):
    names = [
        form.format(word=word, speaker=speaker, number=number)
        for word in ("go", "stop")
        for speaker in range(20)
        for number in range(2)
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
    names = [f"{word}/{form.format(number)}" for word in ("go", "stop") for number in range(10)]
    sources = choose([touch(tmp_path, names)])
    assert sources.strangers == 0
    assert note in sources.notes[0]
    assert (len(sources.clips), sources.held_clips) == (20, [])


def test_a_word_with_unknown_speakers_leaves_the_others_split_by_speaker(tmp_path):
    names = [f"go/p{speaker}_{number}.wav" for speaker in range(10) for number in range(3)]
    sources = choose([touch(tmp_path, names + [f"stop/{number}.wav" for number in range(100)])])
    assert [clip.word for clip in sources.held_clips] == ["go"] * 3 + ["stop"] * 10
    assert len({clip.speaker for clip in sources.held_clips[:3]}) == sources.strangers == 1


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


def test_a_word_with_no_folder_is_typed_and_a_folder_spelt_nearly_so_is_pointed_out(tmp_path):
    touch(tmp_path, [f"{word}/{n}.wav" for word in ("go", "ketle") for n in range(5)])
    sources = choose([tmp_path], ["go", "kettle"])
    assert {clip.word for clip in sources.clips} == {"go"}
    assert '"kettle" has no recordings' in sources.notes[0] and '"ketle"' in sources.notes[0]


def test_a_name_that_cannot_be_read_needs_recordings(tmp_path):
    with pytest.raises(StapesError, match="灯"):
        choose([], ["go", "灯"])
    assert list(choose([touch(tmp_path, ["灯/1.wav"])], ["go", "灯"]).pronounced) == ["go"]


def test_a_folder_with_transcripts_holds_sentences_for_a_grammar(tmp_path):
    (touch(tmp_path, ["ann/1.wav"]) / "transcripts.tsv").write_text("ann/1.wav\tone two\n")
    sources = choose([tmp_path], Vocabulary.of_grammar("digits", "sentence"))
    assert (sources.sentences, sources.clips) == ({tmp_path / "ann/1.wav": "one two"}, [])


def test_a_folder_with_no_words_says_what_is_needed(tmp_path):
    with pytest.raises(StapesError, match=re.escape(str(Path(tmp_path, "yes")))):
        choose([touch(tmp_path, ["a.wav"])])
