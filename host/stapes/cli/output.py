"""Console output for every command.

Results go to standard output, and everything else goes to standard error. No text is interpreted as
Rich markup.
"""

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn
from rich.table import Column, Table
from rich.text import Text

# Soft wrapping leaves long lines to the terminal, so a path can be copied or searched for whole.
out = Console(markup=False, emoji=False, highlight=False, soft_wrap=True)
err = Console(markup=False, emoji=False, highlight=False, soft_wrap=True, stderr=True)


def warn(text: str) -> None:
    """Print a warning about something that does not stop the command."""
    err.print(Text.assemble(("warning: ", "yellow"), text))


def error(text: str) -> None:
    """Print the reason that the command fails."""
    err.print(Text.assemble(("error: ", "bold red"), text))


def print_json(value: object) -> None:
    """Print one line of JSON, in ASCII so that any console takes it, and flush it for pipes."""
    print(json.dumps(value, allow_nan=False), flush=True)


def table(*headings: str, numbers: range = range(0)) -> Table:
    """Return a table with no borders, in which the columns in `numbers` are right-aligned."""
    columns = (
        Column(heading, justify="right" if index in numbers else "left", overflow="fold")
        for index, heading in enumerate(headings)
    )
    return Table(*columns, box=None, pad_edge=False, show_header=any(headings), header_style="dim")


@contextmanager
def progress(label: str, total: int) -> Iterator[Callable[..., None]]:
    """Show a progress bar if standard error is a terminal.

    Call the function that this yields after each step.
    """
    with Progress(
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        TaskProgressColumn(),
        TimeRemainingColumn(),
        console=err,
        transient=True,
        redirect_stdout=False,
        disable=not err.is_terminal,
    ) as bar:
        task = bar.add_task(label, total=total)
        yield lambda steps=1: bar.advance(task, steps)
