"""The statistics of calibration, which turn the engine's margins into fields of `Thresholds`."""

from collections.abc import Sequence

import numpy as np
from sklearn.linear_model import LogisticRegression

from stapes.errors import StapesError

_TAIL_EVENTS = 8
_ADVICE = "train the network for longer, or hold more speech out"


def least_margin(right: Sequence[int], rejected: float) -> int:
    """The highest threshold that rejects no more than this share of the right answers."""
    return sorted(right)[int(rejected * len(right))]


def fit_confidence(right: Sequence[int], wrong: Sequence[int]) -> dict[str, float]:
    """A logistic regression of being right on the margin, with both outcomes equally likely."""
    if not (right and wrong):
        raise StapesError(
            f"calibration got {len(right)} right answers and {len(wrong)} wrong ones: {_ADVICE}"
        )
    margins = np.array([*right, *wrong], float)[:, None]
    is_right = np.arange(len(margins)) < len(right)
    curve = LogisticRegression(class_weight="balanced").fit(margins, is_right)
    slope, intercept = np.asarray(curve.coef_).item(), np.asarray(curve.intercept_).item()
    if slope <= 0:
        raise StapesError(f"wrong answers have margins as high as right ones: {_ADVICE}")
    return {"even_margin": round(-intercept / slope, 2), "confidence_scale": round(1 / slope, 2)}


def fit_false_alarms(
    margins: Sequence[Sequence[int]],
    hours: Sequence[float],
    phonemes: Sequence[int],
    is_phrase: Sequence[bool],
    floor: int,
) -> tuple[dict[str, float], float]:
    """Fit the model of false alarms, and return its fields and the RMS error of its regression.

    Each keyword has the `margins` of its false alarms in so many `hours`, of which none under
    `floor` was reported. The highest few are taken for an exponential tail, whose scale all
    keywords share. That tail gives the margin that each keyword reaches once an hour, and a linear
    regression predicts that from its length and from whether it is a phrase.
    """
    starts, excesses = [], []
    for own in margins:
        *tail, start = sorted([*own, floor], reverse=True)[: _TAIL_EVENTS + 1]
        starts.append(start)
        excesses.append(np.subtract(tail, start))
    pooled = np.concatenate(excesses)
    if not pooled.any():
        raise StapesError(f"the keywords gave no false alarms to fit their rate on: {_ADVICE}")
    scale = pooled.mean()
    # A keyword with no event at all counts as having had half of one.
    counts = np.array([max(len(own), 0.5) for own in excesses])
    hourly = starts + scale * np.log(counts / hours)
    design = np.column_stack([np.ones(len(hourly)), phonemes, is_phrase])
    weights = np.linalg.lstsq(design, hourly)[0]
    names = "hourly", "hourly_per_phoneme", "hourly_for_phrase", "tail_scale"
    fields = {name: round(float(v), 2) for name, v in zip(names, [*weights, scale], strict=True)}
    return fields, round(float(np.std(hourly - design @ weights)), 2)
