"""The error that users are meant to read."""


class StapesError(Exception):
    """Says what was found and what to do about it."""
