"""The errors that users are meant to read."""


class StapesError(Exception):
    """An error whose message says what was found and what to do about it."""


class Refused(StapesError):
    """A take was not good enough to keep. `reason` is the phrase that the message starts with."""

    reason = ""
    number = 0  # the engine's verdict, which is one of its TAKE_ constants
