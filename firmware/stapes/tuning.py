"""Checks and encodes a recogniser's mode, sensitivity and strictness. The PC runs this file too."""

from engine.abi import MAX_SENSITIVITY, MODE_WORD
from micropython import const

from stapes.errors import StapesError

VERIFY = const("verify")
MODES = const(("word", "spot", VERIFY))  # in the engine's order, starting from MODE_WORD
STRICT = const("strict")  # this level uses the ROM's own threshold
STRICTNESS = const(("lenient", "normal", STRICT, "strictest"))
_LEVEL_STEPS = const(3)  # the units of sensitivity between one level of strictness and the next


def check(
    mode: str | None, sensitivity: int | None, strictness: str | None = None, verifies: bool = True
) -> None:
    """Raise StapesError for a setting that is not allowed. None is always allowed.

    `verifies` is whether the ROM can hold passwords.
    """
    if mode is not None and mode not in MODES:
        raise StapesError(f'there is no mode "{mode}": choose from ' + ", ".join(MODES))
    if mode == VERIFY and not verifies:
        raise StapesError("this ROM holds no passwords: use one made by stapes enroll")
    most = MAX_SENSITIVITY
    if sensitivity is not None and sensitivity not in range(-most, most + 1):
        raise StapesError(f"sensitivity is a whole number from -{most} to {most}")
    if strictness is not None and strictness not in STRICTNESS:
        levels = ", ".join(STRICTNESS)
        raise StapesError(f'there is no strictness "{strictness}": choose from {levels}')


def usual_mode(own: int, words: int, passwords: int) -> str:
    """Return the name of the ROM's `own` mode, or verify mode if it knows only passwords."""
    return VERIFY if passwords and not words else MODES[own - MODE_WORD]


def arena_bytes(mode: str, sensitivity: int, strictness: str) -> tuple[int, int]:
    """Return the values of A_MODE and A_SENSITIVITY.

    In verify mode only the strictness counts, so the sensitivity to words cannot weaken a password.
    """
    if mode == VERIFY:
        sensitivity = _LEVEL_STEPS * (STRICTNESS.index(STRICT) - STRICTNESS.index(strictness))
    return MODE_WORD + MODES.index(mode), int(sensitivity) & 0xFF
