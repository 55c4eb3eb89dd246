"""Finds the sounds that `stapes flash` stored, by their names or by what they answer.

Each sound is a file of G.711 mu-law bytes at 16 kHz. The index is UTF-8 text, in which each line
has a key, a tab and the file's name. A key is one of the marks below, followed by a name.
"""

from micropython import const

from stapes.errors import StapesError
from stapes.listener import Event, Listener
from stapes.loading import unload
from stapes.protocol import NO_MATCH, TIMEOUT, WORD

SOUNDS_FOLDER = const("/lib/stapes/audio/")
INDEX_FILE = const("/lib/stapes/audio/index")

NAMED = const("=")  # a sound, by its own name
ANSWER = const(">")  # the answer to a word, a sentence, a grammar or a word of a story
CUE = const("@")  # the sound for one of the following occasions

WAKE = const("wake")
PROMPT = const("speak")
KEPT = const("kept")
REFUSED = const("refused")
AGAIN = const("again")
SUPPLY = const("supply")
DONE = const("done")
CUES = const((WORD, WAKE, NO_MATCH, TIMEOUT, PROMPT, KEPT, REFUSED, AGAIN, SUPPLY, DONE))


def names() -> list[str]:
    return [line[1:].split("\t")[0] for line in _index().split("\n") if line[:1] == NAMED]


def play_named(listener: Listener, name: str, wait: bool) -> None:
    """Play a sound, whose name may be given in either case."""
    if play(listener, [NAMED + name], wait):
        return
    if not play(listener, [NAMED + own for own in names() if own.lower() == name.lower()], wait):
        advice = "choose from " + ", ".join(names()) if _index() else "flash with --speaker"
        raise StapesError("the board has no such sound: " + advice)


def answer(listener: Listener, event: Event) -> bool:
    """Start the sound that answers an event, and return whether there is one."""
    keys = [CUE + WAKE] * event.woke + [CUE + event.kind]
    if event.word is not None:
        keys[:0] = [ANSWER + event.word, ANSWER + listener.recogniser.names[event.index]]
    return play(listener, keys, False)


def play(listener: Listener, keys: list[str], wait: bool = True) -> bool:
    """Play the sound of the first of these keys that has one, and return whether any has."""
    index = _index()
    try:
        for key in keys:
            if file := index.partition("\n" + key + "\t")[2].partition("\n")[0]:
                from stapes import speaker

                speaker.play(listener, SOUNDS_FOLDER + file, wait)
                return True
        return False
    finally:
        unload()


def _index() -> str:
    try:
        with open(INDEX_FILE) as file:
            return "\n" + file.read()
    except OSError:
        return ""
