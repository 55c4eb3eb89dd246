"""Cuts takes out of the log energies that the engine reports while it is being taught.

The PC runs this file too.
"""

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

# A step is two frames. A take keeps _LEAD_STEPS before its speech and _TAIL_STEPS after it, and a
# pause inside it is shortened to at most their sum.
_STEP_BYTES = const(2 * BANDS)
_LEAD_STEPS = const(10)
_TAIL_STEPS = const(4)
_MOST_WORD_STEPS = const(100)
_MOST_PASSWORD_STEPS = const(250)
_LOUD_NOISE = const(150)  # a noise floor that speech would have to shout over

# These are the reason and the advice for each of the engine's verdicts, from TAKE_QUIET on.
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

# `refusal` is None for a good take. A `brief` sound is one that the engine treats as a click.
Heard = namedtuple("Heard", ("energies", "refusal", "brief"))


class TakeCutter:
    """Puts an arena that has just been reset into a teaching mode, and collects its utterances.

    `names` are the words and passwords of the ROM and its table, in the order of their indexes.
    """

    def __init__(self, arena: Any, names: list[str], name: str, password: bool) -> None:  # noqa: ANN401
        arena[A_MODE] = MODE_ENROLL if password else MODE_TEACH
        arena[A_TAUGHT_WORD] = names.index(name) if name in names else NO_WORD
        self._arena, self._names = arena, names
        self._most_bytes = _STEP_BYTES * (_MOST_PASSWORD_STEPS if password else _MOST_WORD_STEPS)
        self._step = b""
        self._lead: list[bytes] = []
        self._energies = bytearray()
        self._speech = self._quiet = 0
        self._noise_floor = 255

    def note(self) -> Heard | None:
        """Call this after each call of the entry point. It returns an utterance that has ended."""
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
        """Return the refusal to raise when the wait ended without a take."""
        return self._refusal(
            TAKE_NOISY if self._speech or self._noise_floor > _LOUD_NOISE else TAKE_QUIET
        )

    def _keep(self, speech: bool) -> None:
        step, self._step = self._step, b""
        self._noise_floor = min(self._noise_floor, max(step))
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
