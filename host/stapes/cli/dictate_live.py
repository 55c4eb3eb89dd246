"""The part of `stapes dictate` that listens to a microphone."""

import argparse
import signal
import threading
from collections.abc import Generator, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass
from itertools import takewhile

import numpy as np
from rich.text import Text

from stapes.board import pc_microphone
from stapes.board.connect import EMULATOR, Connection
from stapes.chip.wire.live import Notice
from stapes.chip.wire.waking import Asleep, Awake, WakingBoard
from stapes.cli.output import err, out, print_json, warn
from stapes.cli.ports import connection_from
from stapes.dictation.editing import Editor
from stapes.dictation.formats import as_json
from stapes.dictation.notebook import Notebook
from stapes.dictation.readings import Example, Prompt, Reader
from stapes.dictation.search import Search
from stapes.dictation.session import SILENCE_SECONDS, Session
from stapes.dictation.sources import LEAD_MS, WAKE_ROM, News, Source, WakingPc, read_ahead
from stapes.dictation.windows import Scorer
from stapes.rom import load
from stapes.sound.files import RATE


@dataclass(frozen=True)
class Microphone:
    source: Source
    silence_seconds: int
    emulated: Connection | None = None

    @contextmanager
    def news(self) -> Iterator[Iterator[News]]:
        """Listen until Ctrl-C, which takes effect only after what was heard has been dealt with."""
        stop, emulated = threading.Event(), self.emulated
        with _deferred_interrupt(stop):
            if emulated:  # its time stands still while nobody reads, so it needs no thread
                yield takewhile(
                    lambda _: not (stop.is_set() or emulated.sound_has_ended()), self.source.news()
                )
            else:
                with closing(read_ahead(self.source.news(), stop)) as news:
                    yield news

    def say_how_to_wake(self) -> None:
        word = f'"{self.source.wake_word}"' if self.source.wake_word else "the wake word"
        err.print(f"Waiting for {word}. Press Ctrl-C to quit.")


def open_microphone(args: argparse.Namespace, stack: ExitStack) -> Microphone:
    """Connect to the microphone until `stack` closes. It is not yet listening."""
    silence = args.silence or SILENCE_SECONDS
    if args.pc:
        blocks = pc_microphone.sound()
        stack.callback(_close, blocks)
        return Microphone(WakingPc(blocks), silence)
    connection = connection_from(args, load(WAKE_ROM) if args.port == EMULATOR else None)
    board = WakingBoard(stack.enter_context(connection.module), args.wake, LEAD_MS, silence)
    return Microphone(board, silence, connection if connection.emulated else None)


def _close(blocks: Generator) -> None:
    with suppress(ValueError):  # another thread is still waiting for a microphone that has hung
        blocks.close()


def dictate(
    microphone: Microphone, model: Scorer, search: Search, notebook: Notebook | None, json: bool
) -> int:
    session, editor = _session(microphone, model, search), Editor()
    with microphone.news() as news:
        for own in session.follow(news):
            if isinstance(own, Asleep):
                microphone.say_how_to_wake()
            elif isinstance(own, Awake):
                err.print('Taking dictation. Say "stop dictation" to end it.')
            elif isinstance(own, Notice):
                warn(own.text)
            else:
                edit = editor.take(own)
                if edit.stops:
                    session.end()
                if not (edit.erased or edit.added):
                    continue
                try:
                    if notebook:
                        notebook.apply(edit)
                finally:  # a phrase that cannot be saved is at least seen
                    if json:
                        print_json(as_json(None, edit.added, edit.words) | {"erased": edit.erased})
                    else:
                        _show(edit.erased, edit.added)
    return 0


def read_script(
    microphone: Microphone, reader: Reader, model: Scorer, search: Search
) -> list[Example]:
    """Show the script a sentence at a time, and return what was read."""
    total, examples = len(reader.sentences), []
    err.print(f'Read each of {total} sentences as it is shown. "Stop dictation" ends sooner.')
    session = _session(microphone, model, search)
    with microphone.news() as news:
        for own in reader.prompted(session, news):
            if isinstance(own, Example):
                examples.append(own)
            elif isinstance(own, Prompt):
                label = f"{own.number}/{total}  {'Again' if own.again else 'Read'}: "
                out.print(Text.assemble(label, (own.sentence, "bold green")))
            elif isinstance(own, Notice):
                warn(own.text)
            else:
                microphone.say_how_to_wake()
    return examples


def _session(microphone: Microphone, model: Scorer, search: Search) -> Session:
    # The first use of each is slow, and would hold up the first phrase.
    search.words(model.scores(np.zeros(RATE, np.int16)))
    return Session(model, search, microphone.source, microphone.silence_seconds)


def _show(erased: str, added: str) -> None:
    if erased:
        err.print(Text(f"Scratched: {erased.strip() or 'a line break'}", "dim"))
    if added:
        print(added.lstrip(" ").removesuffix("\n"), flush=True)


@contextmanager
def _deferred_interrupt(stop: threading.Event) -> Iterator[None]:
    """Make a first Ctrl-C set `stop`, and raise it after the block. A second is raised at once."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return

    def defer(*_: object) -> None:
        stop.set()
        signal.signal(signal.SIGINT, before)

    before = signal.signal(signal.SIGINT, defer)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, before)
    if stop.is_set():
        raise KeyboardInterrupt
