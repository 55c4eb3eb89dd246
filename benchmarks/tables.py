"""Formats the tables, comparisons and plots of docs/figures.md."""

from collections.abc import Iterable, Mapping
from pathlib import Path

import matplotlib
from matplotlib.figure import Figure

from stapes.report.metrics import Share

DOCS = Path(__file__).parent.parent / "docs"


def rows(table: Mapping[str, Iterable[object]]) -> str:
    """Format the rows of a Markdown table. A Share or a float is shown as a percentage."""
    return "\n".join(f"| {name} | {' | '.join(map(_cell, own))} |" for name, own in table.items())


def _cell(value: object) -> str:
    match value:
        case Share():
            return f"{value.rate:.1%}"
        case float():
            return f"{value:.1%}"
        case int():
            return f"{value:,}"
    return str(value)


def verdict(lead: float, peer: str) -> str:
    """Put a comparison into words.

    `lead` is a difference of two shares, and is positive if Stapes does better.
    """
    if abs(lead) < 0.0005:
        return f"Stapes is level with {peer}"
    if lead > 0:
        return f"Stapes is {100 * lead:.1f} points ahead of {peer}"
    return f"**Stapes loses to {peer}** by {-100 * lead:.1f} points"


def save(figure: Figure, name: str) -> None:
    """Save a plot in docs/, in such a way that the same figures give the same file."""
    with matplotlib.rc_context({"svg.hashsalt": name, "svg.fonttype": "none"}):
        figure.savefig(DOCS / name, metadata={"Date": None, "Creator": None})
