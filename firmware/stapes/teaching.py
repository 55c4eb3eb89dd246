"""The part of a listener that teaches, verifies and edits, which is in RAM only while it runs."""

from collections.abc import Callable
from typing import Any

from stapes.errors import StapesError
from stapes.listener import QUEUE_EVENTS, Listener
from stapes.loading import unload
from stapes.microphone import BUFFER_MS
from stapes.store import Store
from stapes.tuning import VERIFY


def learn(
    listener: Listener,
    name: str,
    set_name: str | None,
    password: bool,
    ready: Callable[[], object] | None,
) -> int:
    active = listener.active_set

    def add_take(store: Store) -> int:
        store.check(name, password)
        known = store.find(name)
        place = set_name or (known.set if known else active)
        listener.recogniser.reset(set_name or listener.sets[store.header.set_number(place)])
        store.add(name, place, password, _teacher(listener, ready).take(name, password))
        return len(store.find(name).takes)  # pyright: ignore[reportOptionalMemberAccess]

    takes = edit(listener, add_take)
    if listener.mode == VERIFY and listener.words:
        listener.warn("the board listens for passwords, and hears words only in another mode")
    return takes


def verify(
    listener: Listener, strictness: str | None, ready: Callable[[], object] | None
) -> str | None:
    recogniser = listener.recogniser
    if not listener.passwords:
        raise StapesError("nobody has been enrolled")

    def listen() -> str | None:
        before = recogniser.chosen_mode, recogniser.strictness
        try:
            recogniser.reset()
            recogniser.tune(VERIFY, None, strictness)
            return _teacher(listener, ready).verify()
        finally:
            recogniser.chosen_mode, recogniser.strictness = before
            recogniser.tune()

    return _aside(listener, listen)


def edit(listener: Listener, change: Callable[[Store], Any]) -> Any:  # noqa: ANN401
    def in_store() -> object:
        with Store(listener.recogniser) as store:
            return change(store)

    return _aside(listener, in_store)


def _teacher(listener: Listener, ready: Callable[[], object] | None) -> Any:  # noqa: ANN401
    from stapes.teacher import Teacher

    # This runs in the foreground, where a prompt can hold it up for longer than a short ring lasts.
    listener.microphone.resize(BUFFER_MS)
    return Teacher(listener.recogniser, listener.microphone, ready, listener.meanwhile)


def _aside(listener: Listener, work: Callable[[], Any]) -> Any:  # noqa: ANN401
    """Pause for work that needs the arena or writes flash, and then listen as before."""
    listener.check_open()
    listening, active = listener.listening, listener.active_set
    listener.pause()
    while event := listener.next_queued():
        listener.named.append(event)
    del listener.named[:-QUEUE_EVENTS]
    try:
        return work()
    finally:
        listener.microphone.resize()
        listener.recogniser.reset(active)
        if listening:
            listener.resume()
        unload()
