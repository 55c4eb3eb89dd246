import os
import unicodedata
from pathlib import Path

import pytest

from stapes.errors import StapesError
from stapes.sound.dataset import scan, transcripts


def lay_out(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).touch()
    return folder


def speakers(folder):
    return {clip.speaker for clip in scan(folder).clips}


@pytest.mark.parametrize(
    ("name", "speaker"),
    [
        ("ana_1.wav", "ana"),
        ("Ana_012.WAV", "ana"),
        ("ana_1 (2).wav", "ana"),
        ("ana_take3.wav", "ana"),
        ("ana_take_3.wav", "ana"),
        ("ana_{word}_3.wav", "ana"),
        ("{word}_ana_3.wav", "ana"),
        ("ana_20260101_3.wav", "ana"),
        ("mary_jane_2.flac", "mary_jane"),
        ("speaker_2_7.wav", "speaker_2"),
        ("0a7c2a8d_nohash_0.wav", "0a7c2a8d"),
        ("24694321_0.opus", "24694321"),
        ("ana/Recording 12.m4a", "ana"),
        ("ana/monday/take_1.wav", "ana"),
        ("174/a.wav", "174"),
        ("session2/ana_1.wav", "ana"),
        ("{word}_01.wav", None),
        ("{word}2_01.wav", None),
        ("{word}_2_01.wav", None),
        ("take_3.wav", None),
        ("New Recording_3.m4a", None),
        ("Recording 12.m4a", None),
        ("001.wav", None),
        ("20260101_120301.wav", None),
        ("20260101_1203.wav", None),
        ("REC_20260101_120301_1.wav", None),
        ("audio_2026-01-01_12-03-01.ogg", None),
        ("2026_01_01_12_03_01.wav", None),
        ("1767268981_1.wav", None),
        ("2026-01-01/001.wav", None),
    ],
)
def test_a_speaker_is_named_only_by_a_name(tmp_path, name, speaker):
    lay_out(tmp_path, *(f"{word}/{name.format(word=word)}" for word in ("yes", "lights on")))
    assert speakers(tmp_path) == {speaker}


def test_a_word_by_another_spelling_is_not_a_speaker(tmp_path):
    lay_out(tmp_path, "はい/hai_1.wav", "はい/hai_2.wav", "いいえ/iie_1.wav", "いいえ/iie_2.wav")
    assert speakers(tmp_path) == {None}


def test_a_speech_commands_download_reads_as_it_is(tmp_path):
    clips = [f"{word}/{who}_nohash_0.wav" for word in ("yes", "no") for who in ("aa", "bb", "cc")]
    lay_out(tmp_path, *clips, "LICENSE", "README.md", ".DS_Store")
    lay_out(tmp_path, "_background_noise_/README.md", "_background_noise_/pink_noise.wav")
    (tmp_path / "validation_list.txt").write_text("yes/aa_nohash_0.wav\ncat/aa_nohash_0.wav\n")
    (tmp_path / "testing_list.txt").write_bytes(b"no/bb_nohash_0.wav\r\n")

    found = scan(tmp_path)

    assert list(found.words) == ["no", "yes"]
    assert [clip.speaker for clip in found.words["no"]] == ["aa", "bb", "cc"]
    assert found.noise == [tmp_path / "_background_noise_/pink_noise.wav"]
    assert found.held_out == {tmp_path / "yes/aa_nohash_0.wav", tmp_path / "no/bb_nohash_0.wav"}


def test_a_folder_from_a_mac_gives_the_same_words(tmp_path):
    decomposed = unicodedata.normalize("NFD", "arrêt")
    lay_out(tmp_path, f"{decomposed}/a.wav", f"{decomposed}/._a.wav", "__MACOSX/go/a.wav")
    assert {word: len(clips) for word, clips in scan(tmp_path).words.items()} == {"arrêt": 1}


def test_an_empty_word_and_a_stray_file_are_kept_for_the_caller_to_mention(tmp_path):
    found = scan(lay_out(tmp_path, "go/notes.txt", "stray.wav"))
    assert (found.words, found.loose) == ({"go": []}, [tmp_path / "stray.wav"])


def test_a_missing_folder_is_named(tmp_path):
    with pytest.raises(StapesError, match="nowhere does not exist"):
        scan(tmp_path / "nowhere")


@pytest.mark.parametrize(
    "text",
    [
        "path\ttext\na/1.opus\tgo left\n",
        "a/1.opus\tgo left",
        "My recordings\t\ntext\tpath\ngo left\ta/1.opus\n",
        '\ufeffPath\tText\r\n\t\r\n"a\\1.opus"\t"go  left "\t\r\n',
        "\ufeffpath,text\r\na/1.opus,go left\r\n,\r\n",
        "sep=;\nSpeaker;File name;Transcript\nana;a/1.opus;go left\n",
        '"a/1.opus", "go\nleft"\n',
        "a/1.opus;go left;\n",
        "path\ttext\na/1.opus\tgo left\npath\ttext\n",
    ],
)
def test_transcripts_read_the_same_however_they_were_saved(tmp_path, text):
    (tmp_path / "transcripts.tsv").write_bytes(text.encode())
    assert transcripts(tmp_path) == {tmp_path / "a/1.opus": "go left"}


@pytest.mark.parametrize("text", ['a.wav,"go, now; ""go"""', 'a.wav;"go, now; ""go"""'])
def test_a_spreadsheets_table_is_found_and_keeps_its_punctuation(tmp_path, text):
    (lay_out(tmp_path, "a.wav") / "Transcripts.csv").write_text(text)
    assert transcripts(tmp_path) == {tmp_path / "a.wav": 'go, now; "go"'}


def test_common_voice_reads_as_it_is_shipped(tmp_path):
    (lay_out(tmp_path, "clips/cv_1.mp3", "clips/cv_2.mp3") / "validated.tsv").write_text(
        "client_id\tpath\tsentence_id\tsentence\tup_votes\n"
        'f00\tcv_1.mp3\tab1\t"Go, he said.\t2\n'
        "f01\tcv_2.mp3\tab2\tStop.\t3\n"
    )
    assert transcripts(tmp_path) == {
        tmp_path / "clips/cv_1.mp3": '"Go, he said.',
        tmp_path / "clips/cv_2.mp3": "Stop.",
    }


@pytest.mark.parametrize(
    "written",
    [
        "zoé/a.wav",
        "ZOÉ/A.WAV",
        "talk/zoé/a.wav",
        "C:\\Users\\me\\talk\\zoé\\a.wav",
        "zoé/a.mp3",
        "a",
    ],
)
def test_a_line_finds_its_file_however_the_path_was_written(tmp_path, written):
    stored = unicodedata.normalize("NFD", "zoé/a.wav")
    lay_out(tmp_path, stored, "ben/a.wav")
    (tmp_path / "transcripts.tsv").write_bytes(f"{written}\tgo\nben/a.wav\tstop".encode())
    assert transcripts(tmp_path) == {tmp_path / stored: "go", tmp_path / "ben/a.wav": "stop"}


def test_an_absolute_path_gives_the_file_as_the_folder_lists_it(tmp_path, monkeypatch):
    monkeypatch.chdir(lay_out(tmp_path, "talk/a.wav"))
    Path("talk/transcripts.tsv").write_bytes(f"{tmp_path / 'talk/a.wav'}\tgo".encode())
    assert transcripts(Path("talk")) == {Path("talk/a.wav"): "go"}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("old/2.wav\tgo", "line 1: there is no file old/2.wav, and ben/2.wav has no line"),
        ("1.wav\tgo", "line 1: 1.wav could be .*ana.1.wav or .*ben.1.wav"),
        ("ana/1.wav\tana\tgo left", "line 1, has more than two columns, and no heading"),
        ("ana/1.wav,go, now", "put text that has a comma in quotes"),
        ("path,text\nana/1.wav,go, now", "line 2, has more columns than its heading"),
        ("path\tspeaker\nana/1.wav\tana", 'head those columns "path" and "text"'),
        ('ana/1.wav,"go\nben/1.wav,stop', "line 1, has a quotation mark"),
    ],
)
def test_a_table_that_could_be_misread_is_refused_with_the_cause(tmp_path, text, message):
    lay_out(tmp_path, "ana/1.wav", "ben/1.wav", "ben/2.wav")
    (tmp_path / "transcripts.tsv").write_text(text)
    with pytest.raises(StapesError, match=message):
        transcripts(tmp_path)


@pytest.mark.skipif(os.name == "nt", reason="Windows makes links only for an administrator")
def test_a_link_back_up_does_not_give_one_word_the_clips_of_another(tmp_path):
    lay_out(tmp_path, "yes/a.wav", "no/b.wav")
    for link in ("yes/up", "again"):
        (tmp_path / link).symlink_to(tmp_path)
    clips = [(clip.word, clip.path.name) for clip in scan(tmp_path).clips]
    assert clips == [("no", "b.wav"), ("yes", "a.wav")]


def test_a_folder_need_not_have_transcripts(tmp_path):
    assert transcripts(tmp_path) == {}


def test_a_transcript_without_a_tab_is_reported_with_its_line(tmp_path):
    (tmp_path / "transcripts.tsv").write_text("path\ttext\na.wav,go\n")
    with pytest.raises(StapesError, match="line 2, is not a sound file's path, a tab"):
        transcripts(tmp_path)
