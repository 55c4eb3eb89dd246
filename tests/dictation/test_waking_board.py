"""The board's side of dictation, on a whole emulated board."""

import numpy as np
import pytest
from scipy.signal import correlate

from stapes.board.emulated import start_board
from stapes.board.emulated.board import LED_PIN
from stapes.chip.pc import PcChip
from stapes.chip.wire.live import Block
from stapes.chip.wire.module import VoiceModule
from stapes.chip.wire.waking import Asleep, Awake, WakingBoard
from stapes.errors import StapesError
from stapes.rom import load
from stapes.sound.files import RATE

pytestmark = pytest.mark.usefixtures("micropython")

LEAD_MS = 200


def news_until(board, news, kind, seconds=5):
    """Each piece of news before the first of this kind, with the state of the LED as it came."""
    seen, end = [], board.seconds + seconds
    for own in news:
        if isinstance(own, kind):
            return seen
        seen.append((own, board.pin(LED_PIN)))
        assert board.seconds < end


def is_streaming(board):
    board.run(0.1)
    board.printed()
    board.run(0.1)
    sends = "samples" in board.printed()
    assert board.pin(LED_PIN) == sends
    return sends


def test_sound_leaves_only_between_the_wake_word_and_a_silence_and_none_is_lost(spoken):
    board = start_board("computer", "pico-max9814", pins=["stop=15:set"])
    news = WakingBoard(VoiceModule(board.open_usb()), None, LEAD_MS, 1).news()
    assert next(news) == Asleep()
    sound = spoken("computer, stop")
    board.play(np.concatenate([spoken("a secret"), sound]))
    assert set(news_until(board, news, Awake)) == {(Asleep(), False)}

    during = news_until(board, news, Asleep)
    assert all(lit for _, lit in during[:-1]) and not any(block.lost for block, _ in during)
    assert not is_streaming(board) and not board.pin(15)

    streamed = np.concatenate([block.samples for block, _ in during]).astype(float)
    said = np.pad(sound, (0, len(streamed))).astype(float)
    start = correlate(said, streamed, "valid").argmax()
    assert np.corrcoef(said[start : start + len(streamed)], streamed)[0, 1] > 0.8
    decided = next(iter(PcChip(load("computer")).listen([sound]))).time
    assert start / RATE == pytest.approx(decided - LEAD_MS / 1000, abs=0.09)
    assert (start + len(streamed) - len(sound)) / RATE == pytest.approx(0.8, abs=0.3)


def test_the_pc_ends_a_stream_and_so_does_whatever_else_takes_the_microphone(spoken):
    board = start_board("computer")
    waking = WakingBoard(VoiceModule(board.open_usb()), None, LEAD_MS, 60)
    news = waking.news()
    for stop in (waking.end, lambda: board.usb.send(b"listen\n"), lambda: board.usb.send(b"\x03")):
        news_until(board, news, Asleep)
        board.play(spoken("computer"))
        news_until(board, news, Block)
        assert board.pin(LED_PIN)
        stop()
        if stop == waking.end:
            news_until(board, news, Asleep, 0.2)
        assert not is_streaming(board)


def test_a_stream_stops_by_itself_when_the_pc_has_gone(spoken):
    board = start_board("computer", pins=["stop=15:set"])
    VoiceModule(board.open_usb()).request("dictate", "on", -1, LEAD_MS, 60)
    gone = board.seconds
    board.run(7.7)
    board.play(spoken("computer"))
    assert board.run_until(lambda: board.pin(LED_PIN), 2) and is_streaming(board)
    board.run(gone + 10.1 - board.seconds)
    assert not is_streaming(board)
    board.play(spoken("computer, stop"))
    assert board.run_until(lambda: board.pin(15), 3) and not is_streaming(board)


def test_what_could_leak_sound_is_refused_and_any_word_can_be_chosen_to_wake(spoken):
    board = start_board("commands")
    board.usb.send(b"dictate on 0 200 5\n")
    board.run(0.1)
    assert "error dictate seal this command" in board.printed()
    board.uart.send(b"dictate on 0 200 5\n")
    assert board.run_until(lambda: b"UART is too slow" in board.uart.received, 1)
    module = VoiceModule(board.open_usb())
    for numbers in [(0, 401, 5), (15, 200, 5), (0, 200, 0), (0, 200)]:
        with pytest.raises(StapesError, match="takes on WORD"):
            module.request("dictate", "on", *numbers)
    with pytest.raises(StapesError, match="has no wake word"):
        WakingBoard(module, None, LEAD_MS, 5)
    with pytest.raises(StapesError, match='cannot hear "jarvis"'):
        WakingBoard(module, "jarvis", LEAD_MS, 5)

    news = WakingBoard(module, "Happy", LEAD_MS, 5).news()
    next(news)
    board.play(spoken("yes"))
    board.run(2)
    assert not is_streaming(board)
    board.play(spoken("happy"))
    news_until(board, news, Awake)
