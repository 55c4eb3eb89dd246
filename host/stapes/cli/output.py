"""Results go to standard output and all else to standard error. No text is read as markup."""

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
    """Mention something that does not stop the command."""
    err.print(Text.assemble(("warning: ", "yellow"), text))


def error(text: str) -> None:
    """Say why the command fails."""
    err.print(Text.assemble(("error: ", "bold red"), text))


def print_json(value: object) -> None:
    """One line of ASCII, sent at once, so that it survives any console and any pipe."""
    print(json.dumps(value, allow_nan=False), flush=True)


def table(*headings: str, numbers: range = range(0)) -> Table:
    """A table without rules. The columns in `numbers` are set to the right."""
    columns = (
        Column(heading, justify="right" if index in numbers else "left", overflow="fold")
        for index, heading in enumerate(headings)
    )
    return Table(*columns, box=None, pad_edge=False, show_header=any(headings), header_style="dim")


@contextmanager
def progress(label: str, total: int) -> Iterator[Callable[..., None]]:
    """A bar on a terminal, and nothing in a log. Call what it yields after each step."""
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
