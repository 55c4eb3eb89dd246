"""Cuts takes out of the levels that the engine hears while teaching. The PC runs this file too."""

from collections import namedtuple
from typing import Any

from engine.abi import (
    A_BEST,
    A_CONFIDENCE,
    A_EVENT,
    A_MODE,
    A_PAYLOAD,
    A_SPEECH,
    A_TAUGHT_WORD,
    BANDS,
    EVENT_ENERGIES,
    EVENT_TAKE,
    MODE_ENROLL,
    MODE_TEACH,
    NO_WORD,
    TAKE_ALIKE,
    TAKE_GOOD,
    TAKE_NOISY,
    TAKE_QUIET,
)
from micropython import const

from stapes.errors import Refused

# In steps of two frames. What is kept before and after speech is also the most of any pause.
_STEP_BYTES = const(2 * BANDS)
_LEAD_STEPS = const(10)
_TAIL_STEPS = const(4)
_MOST_WORD_STEPS = const(100)
_MOST_PASSWORD_STEPS = const(250)
_LOUD_ROOM = const(150)  # a level that speech has to shout over

# In the order of the engine's verdicts, from TAKE_QUIET.
_REASONS = const(
    (
        ("too quiet", "come closer, or speak up"),
        ("too loud", "stand further away, or speak more softly"),
        ("too noisy", "wait for quiet, or come closer"),
        ("too long", "say it alone, and then pause"),
        ("unlike the first take", "say it the same way, or forget it and start again"),
        ("too like", "choose a word that sounds different"),
    )
)

# `refusal` is None for a good take. A `brief` sound is one that the engine takes for a click.
Heard = namedtuple("Heard", ("energies", "refusal", "brief"))


class TakeCutter:
    """Starts with an arena that has been reset. `names` are those of the ROM and its table."""

    def __init__(self, arena: Any, names: list[str], name: str, password: bool) -> None:  # noqa: ANN401
        arena[A_MODE] = MODE_ENROLL if password else MODE_TEACH
        arena[A_TAUGHT_WORD] = names.index(name) if name in names else NO_WORD
        self._arena, self._names = arena, names
        self._most_bytes = _STEP_BYTES * (_MOST_PASSWORD_STEPS if password else _MOST_WORD_STEPS)
        self._step = b""
        self._lead: list[bytes] = []
        self._energies = bytearray()
        self._speech = self._quiet = 0
        self._room = 255

    def note(self) -> Heard | None:
        """Call it after each call of the entry point. It gives an utterance when that ends."""
        arena = self._arena
        event, heard = arena[A_EVENT], None
        if event and len(self._step) == _STEP_BYTES:  # the engine has now heard that step
            self._keep(arena[A_SPEECH] > self._speech)
            self._speech = arena[A_SPEECH]
            if self._energies and not self._speech:
                brief = event != EVENT_TAKE
                verdict = TAKE_QUIET if brief else arena[A_CONFIDENCE]
                refusal = None if verdict == TAKE_GOOD else self._refusal(verdict)
                heard = Heard(bytes(self._energies), refusal, brief)
                self._energies = bytearray()
        if event == EVENT_ENERGIES:
            self._step += bytes(arena[A_PAYLOAD : A_PAYLOAD + BANDS])
        return heard

    def no_take(self) -> Refused:
        """Why nothing has come."""
        return self._refusal(TAKE_NOISY if self._speech or self._room > _LOUD_ROOM else TAKE_QUIET)

    def _keep(self, speech: bool) -> None:
        step, self._step = self._step, b""
        self._room = min(self._room, max(step))
        self._quiet = 0 if speech else self._quiet + 1
        self._lead.append(step)
        if speech or (self._energies and self._quiet <= _TAIL_STEPS):
            if len(self._energies) < self._most_bytes:
                self._energies.extend(b"".join(self._lead))
            self._lead.clear()
        elif len(self._lead) > _LEAD_STEPS:
            self._lead.pop(0)

    def _refusal(self, verdict: int) -> Refused:
        reason, advice = _REASONS[verdict - TAKE_QUIET]
        like = f' "{self._names[self._arena[A_BEST]]}"' if verdict == TAKE_ALIKE else ""
        refusal = Refused(f"{reason}{like}: {advice}")
        refusal.reason, refusal.number = reason, verdict
        return refusal
