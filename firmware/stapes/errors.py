"""The errors that users are meant to read."""


class StapesError(Exception):
    """Says what was found and what to do about it."""


class Refused(StapesError):
    """A take that will not do. `reason` is the words that the message starts with."""

    reason = ""
    number = 0  # the engine's verdict
