"""The entry point, which runs a command and turns any failure into a message and an exit status."""

import argparse
import io
import os
import sys
from collections.abc import Sequence
from importlib import import_module

from stapes.errors import StapesError

# Each command's module and its one-line summary. The module has `configure(parser)` and
# `run(args) -> int`, and its docstring is its help. Only the module that is run is imported.
COMMANDS = {
    "demo": ("demo", "play synthetic speech to the shipped ROM in the emulator"),
    "train": ("train", "make a ROM from typed words, a grammar, a story or recordings"),
    "grammar": ("grammar", "check a grammar, and print sentences that it allows"),
    "teach": ("teach", "add words to a ROM from two takes each, in any language"),
    "enroll": ("enroll", "add a person's spoken password to a ROM"),
    "verify": ("verify", "say whose password each recording is"),
    "taught": ("taught", "list, rename, forget, back up or restore what was taught"),
    "listen": ("listen", "show the words that a ROM hears"),
    "eval": ("evaluate", "measure a ROM's accuracy, and fail a build on it"),
    "coach": ("coach", "follow someone who reads a story aloud, and help them"),
    "dictate": ("dictate", "take down free text on this PC, from files or after a wake word"),
    "budget": ("budget", "show what fills ROM and RAM, and the cycles of each stage"),
    "flash": ("flash", "put a ROM and the firmware on a Pico"),
    "export": ("export", "write a ROM as a library for C, for Arduino or for a web page"),
    "try": ("try_page", "speak to a ROM in your browser, with no board"),
    "doctor": ("doctor", "name what is wrong with a board's microphone"),
    "record": ("record", "record takes of your words, for training"),
    "emulate": ("emulate", "run an emulated Pico, with a sound file for its microphone"),
}

# The exit statuses that a shell reports for a program ended by SIGINT and by SIGPIPE.
_INTERRUPTED = 130
_PIPE_CLOSED = 141


def main(argv: Sequence[str] | None = None) -> int:
    """Run `stapes` with these arguments, and return its exit status."""
    for console in (sys.stdout, sys.stderr):
        if isinstance(console, io.TextIOWrapper):
            console.reconfigure(errors="backslashreplace")
    try:
        status = _run(list(sys.argv[1:] if argv is None else argv))
        sys.stdout.flush()
        return status
    except KeyboardInterrupt:
        print("\nstopped", file=sys.stderr)
        return _INTERRUPTED
    except BrokenPipeError:
        # Python flushes once more as it exits, and would complain again.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return _PIPE_CLOSED
    except (StapesError, OSError) as problem:
        from stapes.cli.output import error

        error(str(problem))
        return 1


def _run(argv: list[str]) -> int:
    overview = _overview()
    if not argv:
        overview.print_help()
        return 0
    name = overview.parse_args(argv[:1]).command
    command = import_module(f"stapes.cli.{COMMANDS[name][0]}")
    parser = argparse.ArgumentParser(prog=f"stapes {name}", description=command.__doc__)
    parser.register("action", None, _StoreOnce)
    command.configure(parser)
    return command.run(parser.parse_intermixed_args(argv[1:]))


def _overview() -> argparse.ArgumentParser:
    listed = "\n".join(f"  {name:8} {summary}" for name, (_, summary) in COMMANDS.items())
    parser = argparse.ArgumentParser(
        prog="stapes",
        usage="stapes COMMAND ...",
        description="Speech recognition in 64 KB of ROM and 384 bytes of RAM.\n\n"
        f"commands:\n{listed}",
        epilog="Start with `stapes try commands`, or with no microphone `stapes demo`.\n"
        "`stapes COMMAND --help` says more.",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("command", metavar="COMMAND", choices=COMMANDS, help=argparse.SUPPRESS)
    parser.add_argument("--version", action=_Version, nargs=0, help="show the release and exit")
    return parser


class _StoreOnce(argparse.Action):
    """Refuses an option that is given two different values.

    By default, argparse would silently drop the first.
    """

    def __call__(
        self,
        parser: argparse.ArgumentParser,
        namespace: argparse.Namespace,
        values: object,
        option_string: str | None = None,
    ) -> None:
        if option_string and vars(self).setdefault("first", values) != values:
            parser.error(f"{option_string} is given twice, and takes one value: leave one out")
        setattr(namespace, self.dest, values)


class _Version(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: object, **__: object) -> None:
        print("stapes", import_module("importlib.metadata").version("stapes"))
        parser.exit()
