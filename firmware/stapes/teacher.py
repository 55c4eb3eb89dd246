"""Records one take, or verifies one password, from the microphone while the application waits."""

import time
from collections.abc import Callable, Iterator

from engine.abi import A_BEST, A_CONFIDENCE, A_EVENT, A_SPEECH, EVENT_WORD, SAMPLE_RATE
from micropython import const

from stapes.errors import StapesError
from stapes.microphone import Microphone
from stapes.recogniser import Recogniser
from stapes.take_cutter import TakeCutter

_BACKGROUND_SAMPLES = const(SAMPLE_RATE // 5)  # background noise is measured before the prompt
_WAIT_SAMPLES = const(6 * SAMPLE_RATE)  # how long to wait for speech to begin
_WORD_SAMPLES = const(12 * SAMPLE_RATE)
_PASSWORD_SAMPLES = const(20 * SAMPLE_RATE)
_STALLED_MS = const(1000)


class Teacher:
    """Runs the microphone and the recogniser in the foreground for one utterance.

    It calls `ready` when it is time to speak, and `meanwhile` every few milliseconds. The
    recogniser must have been reset. The microphone must be stopped, and is left stopped afterwards.
    """

    def __init__(
        self,
        recogniser: Recogniser,
        microphone: Microphone,
        ready: Callable[[], object] | None,
        meanwhile: Callable[[], None],
    ) -> None:
        self._recogniser, self._microphone = recogniser, microphone
        self._ready, self._meanwhile = ready, meanwhile

    def take(self, name: str, password: bool) -> bytes:
        """Return the log filterbank energies of a good take, or raise `Refused`."""
        cutter = TakeCutter(self._recogniser.arena, self._recogniser.names, name, password)
        try:
            for _ in self._events(_PASSWORD_SAMPLES if password else _WORD_SAMPLES):
                heard = cutter.note()
                if heard and not heard.brief:
                    if heard.refusal:
                        raise heard.refusal
                    return heard.energies
        finally:
            self._microphone.stop()
        raise cutter.no_take()

    def verify(self) -> str | None:
        """Return whose password is said, or None. The recogniser must be in verify mode."""
        arena = self._recogniser.arena
        try:
            for _ in self._events(_PASSWORD_SAMPLES):
                passed = arena[A_EVENT] == EVENT_WORD and arena[A_CONFIDENCE]
                return self._recogniser.names[arena[A_BEST]] if passed else None
        finally:
            self._microphone.stop()
        return None

    def _events(self, most_samples: int) -> Iterator[None]:
        recogniser, microphone = self._recogniser, self._microphone
        arena, overruns, ready = recogniser.arena, microphone.overruns, self._ready
        microphone.start()
        heard_ms, prompt = time.ticks_ms(), 0
        while microphone.position - prompt < (most_samples if arena[A_SPEECH] else _WAIT_SAMPLES):
            before = microphone.position
            left, address = microphone.read(), microphone.block_address
            if microphone.position != before:
                heard_ms = time.ticks_ms()
            stalled = time.ticks_diff(time.ticks_ms(), heard_ms) > _STALLED_MS
            if stalled or microphone.overruns != overruns:
                raise StapesError("some sound was lost: try again")
            while left:
                used = recogniser.hear(address, left)
                address += 2 * used
                left -= used
                if arena[A_EVENT]:
                    yield
            if ready and microphone.position >= _BACKGROUND_SAMPLES:
                before = microphone.position
                ready()  # it may play a sound, which does not count as waiting for speech
                ready, prompt, heard_ms = None, microphone.position - before, time.ticks_ms()
            if microphone.speaker:
                microphone.speaker.pump()
            self._meanwhile()
            if not microphone.waiting:
                time.sleep_ms(10)
