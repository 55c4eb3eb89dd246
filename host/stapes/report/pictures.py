"""Draws the report's pictures. None contains a user's text, so none needs a font for it."""

import io
from typing import Any

import numpy as np
from matplotlib import rc_context
from matplotlib.figure import Figure
from matplotlib.image import imsave
from matplotlib.ticker import PercentFormatter

from stapes.frontend.features import LogEnergies
from stapes.report import metrics
from stapes.report.evaluation import Evaluation
from stapes.report.spotting import Spotting

_RIGHT, _WRONG, _OTHER = "#1a7f4b", "#c2372b", "#2f62c4"
_SHOWN_STEPS = 100  # the range shown below the loudest value, in steps of 0.5 dB
_STYLE: dict[Any, Any] = {
    "svg.hashsalt": "stapes",  # A fixed salt makes the same evaluation give the same page.
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "grid.color": "#e6e6e6",
    "legend.frameon": False,
}


def curve_svg(result: Evaluation) -> bytes:
    """Plot the shares against the threshold and, with other sounds, accepted against rejected."""
    curve = metrics.curve(result.clips, result.others)
    with rc_context(_STYLE):
        figure = Figure(figsize=(10, 3.8), layout="constrained")
        panels = figure.subplots(1, 2 if result.others else 1, squeeze=False)[0]
        lines = [
            (curve.accepted, _RIGHT, "clips accepted"),
            (curve.wrong, _WRONG, "clips given a wrong word"),
        ]
        if result.others:
            lines.append((curve.rejected, _OTHER, "other sounds rejected"))
            panels[0].plot(curve.rejected, curve.accepted, color=_RIGHT)
            point = result.rejected.rate, result.accepted.rate
            panels[0].plot(*point, "ko")
            panels[0].annotate("this ROM", point, (-6, -14), textcoords="offset points", ha="right")
            panels[0].set(xlabel="other sounds rejected", ylabel="clips accepted")
        for shares, colour, label in lines:
            panels[-1].step(curve.thresholds, shares, where="pre", color=colour, label=label)
        panels[-1].set(xlabel="least confidence that gives a word")
        panels[-1].legend()
        for panel in panels:
            panel.set(xlim=(-0.02, 1.02), ylim=(-0.02, 1.02))
            panel.xaxis.set_major_formatter(PercentFormatter(1))
            panel.yaxis.set_major_formatter(PercentFormatter(1))
        return _svg(figure)


def spotting_svg(spotting: Spotting) -> bytes:
    """Plot misses against false alarms an hour, for each sensitivity, with 95% intervals."""
    with rc_context(_STYLE):
        figure = Figure(figsize=(10, 3.8), layout="constrained")
        panel = figure.subplots()
        points = {s: (r.false_words.rate, r.missed.rate) for s, r in spotting.results.items()}
        panel.plot(*zip(*points.values(), strict=True), color=_OTHER)
        for level, (across, up) in points.items():
            result = spotting.results[level]
            panel.plot(result.false_words.interval, (up, up), color=_OTHER, alpha=0.25)
            panel.plot((across, across), result.missed.interval, color=_OTHER, alpha=0.25)
            panel.plot(across, up, "o", color="k" if level == spotting.sensitivity else _OTHER)
            panel.annotate(f"{level:+}", (across, up), (5, 5), textcoords="offset points")
        panel.set_xscale("symlog", linthresh=1)
        panel.set(xlabel="false alarms an hour", ylabel="keywords missed", xlim=(-0.05, None))
        panel.xaxis.set_major_formatter("{x:g}")
        panel.yaxis.set_major_formatter(PercentFormatter(1))
        return _svg(figure)


def _svg(figure: Figure) -> bytes:
    buffer = io.BytesIO()
    figure.savefig(buffer, format="svg", metadata={"Date": None})
    return buffer.getvalue()


def energies_png(frames: LogEnergies) -> bytes:
    """Draw log filterbank energies with a pixel for each frame and band, lowest band at bottom."""
    pixels = frames.T if len(frames) else np.zeros((1, 1), np.uint8)
    loudest = max(int(pixels.max()), _SHOWN_STEPS)
    buffer = io.BytesIO()
    imsave(buffer, pixels, loudest - _SHOWN_STEPS, loudest, "magma", "png", origin="lower")
    return buffer.getvalue()
