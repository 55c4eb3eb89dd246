"""Spoken commands, the file that they edit, and what ends a stream."""

import json
import signal
from pathlib import Path

import numpy as np
import pytest
from coded_speech import ONE_WORKER, Decoder, coded, text_of

from stapes.board import pc_microphone
from stapes.chip.wire.live import Block
from stapes.chip.wire.waking import Asleep, Awake
from stapes.cli import dictate_live
from stapes.dictation.alphabet import Alphabet
from stapes.dictation.editing import Editor, joined
from stapes.dictation.endpoints import Endpointer
from stapes.dictation.notebook import Notebook
from stapes.dictation.readings import Example, Prompt, Reader
from stapes.dictation.search import Search, Word
from stapes.dictation.session import Session
from stapes.dictation.sources import WakingPc
from stapes.errors import StapesError
from stapes.sound.files import RATE, wav_bytes

pytestmark = ONE_WORKER

LETTERS = Search(Alphabet(), None)


def words(text):
    return [Word(own, 0, 0) for own in text.split()]


def blocks(text):
    return [Block(own) for own in coded(text).reshape(-1, RATE // 50)]


class Played:
    """A source that is woken once, hears a text, and then does `afterwards`."""

    wake_word = "computer"

    def __init__(self, text, afterwards=lambda: None):
        self._text, self._afterwards, self.ended = text, afterwards, False

    def news(self):
        yield Awake()
        yield from blocks(self._text)
        self._afterwards()

    def end(self):
        self.ended = True


@pytest.fixture
def hearing(coded, monkeypatch):
    def hear(*arguments):
        microphone = dictate_live.Microphone(Played(*arguments), 10)
        monkeypatch.setattr(dictate_live, "open_microphone", lambda *_: microphone)
        return microphone.source

    return hear


@pytest.mark.parametrize(
    ("said", "written"),
    [
        ("hello comma world full stop|it works", "Hello, world. It works"),
        ("one|new line|two new paragraph three question mark", "One\nTwo\n\nThree?"),
        ("so i said full stop iPhone sales rose", "So I said. iPhone sales rose"),
        ("one two|three four|scratch that|five", "One two five"),
        ("one full stop two three scratch that four", "One. Four"),
        ("one|two|scratch that|scratch that|scratch that|three", "Three"),
        ("one|full stop|scratch that|two", "One two"),
        ("one stop dictation two", "One"),
        ("a full cup and a new stop", "A full cup and a new stop"),
    ],
)
def test_spoken_commands_edit_the_text_and_the_file_alike(tmp_path, said, written):
    editor, notebook = Editor(), Notebook(tmp_path / "notes.txt")
    for phrase in said.split("|"):
        notebook.apply(editor.take(words(phrase)))
    assert joined(editor.words) == written
    assert (tmp_path / "notes.txt").read_text() == f"{written}\n"


def test_scratching_never_erases_what_the_file_held_or_what_was_typed_meanwhile(tmp_path):
    (path := tmp_path / "notes.txt").write_bytes(b"Old\r\ntext")
    editor, notebook = Editor(), Notebook(path)

    def after(*phrases):
        for phrase in phrases:
            notebook.apply(editor.take(words(phrase)))
        return path.read_bytes()

    assert after("one", "scratch that", "scratch that", "two") == b"Old\r\ntext\r\nTwo\r\n"
    path.write_bytes(b"Typed\n")
    assert after("three") == b"Typed\nthree\n"
    assert after("scratch that", "scratch that", "four") == b"Typed\nFour\n"


@pytest.mark.parametrize("content", ["é".encode("latin-1"), "a".encode("utf-16"), b"{\\rtf1 a}"])
def test_a_file_that_is_not_plain_text_is_not_added_to(tmp_path, content):
    (tmp_path / "notes.txt").write_bytes(content)
    with pytest.raises(StapesError, match="left as it is"):
        Notebook(tmp_path / "notes.txt")


def test_a_phrase_comes_half_a_second_after_its_end_and_silence_costs_nothing():
    model, found = Decoder(), []
    stream = Endpointer(model, LETTERS)
    for block in blocks("___the cat_____sat down__"):
        found += [(text_of(own), stream.seconds - own[-1].end) for own in stream.add(block.samples)]
    assert [text for text, _ in found] == ["the cat", "sat down"]
    assert all(0 < delay <= 0.5 for _, delay in found) and sum(model.lengths) < 3 * RATE


def test_clicks_in_a_pause_do_not_hold_a_phrase_back():
    pause = coded("__")
    pause[RATE // 8 + 1 :: RATE // 4] = 20000
    stream = Endpointer(Decoder(), LETTERS)
    assert text_of(*stream.add(np.concatenate([coded("_the cat"), pause]))) == "the cat"


@pytest.mark.parametrize("first", ["a" + "bc" * count for count in range(1, 9)])
def test_a_pause_as_loud_as_speech_ends_a_phrase_at_once_and_loses_no_letter(first):
    breath = np.tile(coded("a")[-RATE // 50 :], 40)
    sound = np.concatenate([coded(f"_{first}"), breath, coded("and the dog ran off_")])
    stream, found = Endpointer(Decoder(), LETTERS), []
    for block in sound.reshape(-1, RATE // 50):
        found += [(text_of(own), stream.seconds - own[-1].end) for own in stream.add(block)]
    assert [text for text, _ in found] == [first, "and the dog ran off"]
    assert all(delay < 1 for _, delay in found)


def test_a_long_silence_ends_the_stream_and_later_sound_is_not_taken_down():
    source = Played("_one__two____three_")
    news = list(Session(Decoder(), LETTERS, source, 3).follow(source.news()))
    assert text_of(*news[1:]) == "one two" and source.ended


def test_stop_dictation_ends_the_stream(dictate, hearing):
    source = hearing("_the cat comma_sat full stop stop dictation_a secret_")
    ran = dictate("--port", "-o", "notes.txt")
    assert (ran.status, ran.out) == (0, "The cat,\nsat.\n") and source.ended
    assert Path("notes.txt").read_text() == "The cat, sat.\n"


def test_json_says_what_each_phrase_added_and_erased(dictate, hearing):
    hearing("_the cat_sat_scratch that_")
    lines = list(map(json.loads, dictate("--port", "--json").out.splitlines()))
    edits = [(own["text"], own["erased"]) for own in lines]
    assert edits == [("The cat", ""), (" sat", ""), ("", " sat")]


def unplug():
    raise StapesError("the board was unplugged")


@pytest.mark.parametrize(
    ("fault", "status"), [(unplug, 1), (lambda: signal.raise_signal(signal.SIGINT), 130)]
)
def test_unplugging_or_ctrl_c_loses_not_even_the_phrase_under_way(dictate, hearing, fault, status):
    hearing("_the cat_sat on the mat ", fault)
    assert dictate("--port", "-o", "notes.txt").status == status
    assert Path("notes.txt").read_text() == "The cat sat on the mat\n"


def test_the_pcs_microphone_is_taken_down(dictate, coded, monkeypatch):
    monkeypatch.setattr(pc_microphone, "sound", lambda: (own for own in blocks("_the cat_")))
    assert dictate("--pc").out == "The cat\n"


def test_after_a_stream_the_pc_passes_on_nothing_until_the_wake_word(spoken):
    secret = spoken("this is a secret")
    sound = np.concatenate([np.zeros(RATE, np.int16), secret, spoken("computer, hello there")])
    source = WakingPc(map(Block, np.array_split(sound, len(sound) // 800)))
    news = source.news()
    assert next(news) == Awake()
    source.end()
    next(news)
    asleep, awake, *rest = news
    assert (asleep, awake) == (Asleep(), Awake())
    passed = np.concatenate([own.samples for own in rest])
    assert np.array_equal(passed, sound[-len(passed) :])
    assert RATE / 2 < len(passed) < len(sound) - RATE - len(secret)


def test_a_script_is_prompted_and_a_misread_sentence_is_asked_for_again(tmp_path):
    (tmp_path / "script.txt").write_text("The cat sat on 2 mats. We see the dog. Not reached.")
    source = Played("_the cat sat_on two mats_quite other words_we see the dog_stop dictation_")
    reader = Reader(Decoder(), True, tmp_path / "script.txt")
    news = list(reader.prompted(Session(Decoder(), LETTERS, source), source.news()))
    prompts = [(own.number, own.again) for own in news if isinstance(own, Prompt)]
    assert prompts == [(1, False), (2, False), (2, True), (3, False)]
    examples = [own for own in news if isinstance(own, Example)]
    assert [own.text for own in examples] == ["the cat sat on two mats", "we see the dog"]
    assert text_of(LETTERS.words(Decoder().scores(examples[1].samples))) == "we see the dog"


def test_one_recording_of_a_script_is_cut_into_the_sentences_that_were_read(tmp_path):
    script = "The cat sat on the mat. This one is skipped. We see the old dog. Men went to sea."
    (tmp_path / "script.txt").write_text(script)
    said = ["the cat sat on the mat", "we sea the old dog", "men went to sea"]
    (tmp_path / "me.wav").write_bytes(wav_bytes(coded(f"_{' _'.join(said)}_")))
    reader = Reader(Decoder(), True, tmp_path / "script.txt")
    examples = reader.from_files([tmp_path / "me.wav"], print)
    assert [text_of(LETTERS.words(Decoder().scores(own.samples))) for own in examples] == said
    assert examples[1].text == "we see the old dog"
