"""The exception for errors that users are meant to read."""


class StapesError(Exception):
    """An error whose message says what was found and what to do about it.

    The command line prints the message without a traceback.
    """
