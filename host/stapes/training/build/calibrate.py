"""Sets thresholds and confidences by playing held-out sound to the integer engine."""

from collections.abc import Collection
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace

import numpy as np

from stapes.acoustic.thresholds import Thresholds
from stapes.rom.graph import narrowed
from stapes.rom.link import link
from stapes.rom.model import MARGINS, Integers, Model, WordSet
from stapes.rom.runner import Runner
from stapes.sound.files import RATE, Samples
from stapes.toolchain.source import abi, layout
from stapes.training.build import typed
from stapes.vocabulary.sets import WAIT_STEPS, Vocabulary

# With less running speech than this, a rate of false alarms would be a guess.
ENOUGH_TALK_SECONDS = 300

_NAT = layout.SCORES_PER_NAT
_LOWEST, _HIGHEST = 1 * _NAT, 4 * _NAT
_WORDS_LOST, _MOST_WORDS_LOST = 0.04, 0.1
_OTHERS_LET_IN = 0.05
_ENOUGH_CLIPS = 150

# With a lower threshold, part of a word would often give an event and hide the margin of the whole
# word.
_PROBE_THRESHOLD = -3 * _NAT
_TAIL_EVENTS = 6


@dataclass(frozen=True)
class HeldOut:
    """The sound that was kept out of training, which calibration measures on."""

    clips: list[tuple[int, Samples]]  # utterances of the model's words, with their word numbers
    others: list[Samples]  # other words
    talk: list[Samples]  # running speech of real people

    @property
    def talk_seconds(self) -> float:
        return sum(map(len, self.talk)) / RATE


class _Probe:
    """Runs the engine on some of the words, and reports margins in place of confidences."""

    def __init__(self, model: Model, own: WordSet, words: Collection[int], mode: str) -> None:
        self.words = {word: word for word in own.leads if word in words}
        eager = tuple(replace(word, spot_threshold=_PROBE_THRESHOLD) for word in model.words)
        graph = narrowed(own.graph, self.words)
        only = replace(own, graph=graph, wait_steps=WAIT_STEPS, timeout_steps=0, then=0)
        steps = np.arange(layout.CONFIDENCE_STEPS)
        probe = replace(
            model, words=eager, sets=(only,), mode=mode, confidence=steps, teaching=None
        )
        self._runner = Runner(link(probe))

    def hear(self, samples: Samples) -> list[tuple[int, int]]:
        """Return the margin and the best word of each event in a recording."""
        arena = self._runner.arena
        arena[:] = 0
        samples = np.pad(samples, (0, RATE), "edge")
        events = []
        while len(samples):
            samples = samples[self._runner.enter(samples) :]
            if arena[abi.A_EVENT]:
                events.append((int(MARGINS[arena[abi.A_CONFIDENCE]]), int(arena[abi.A_BEST])))
        return events


def calibrate(
    model: Model, vocabulary: Vocabulary, held: HeldOut, tuned: Collection[str], fitted: Thresholds
) -> Model:
    """Set the thresholds for spotting and for word mode, and the table of confidences.

    Each stays as it is unless there is enough held-out sound to do better.
    """
    words = list(model.words)
    if held.talk_seconds >= ENOUGH_TALK_SECONDS:
        for number, hourly in _hourly_margins(model, vocabulary, held, tuned, fitted).items():
            name = words[number].name
            margin_at_rate = hourly - _tail_scale(name in tuned, fitted) * np.log(
                vocabulary.rate(name)
            )
            words[number] = replace(
                words[number], spot_threshold=typed.spot_threshold(margin_at_rate)
            )
    if len(held.clips) < _ENOUGH_CLIPS:
        return replace(model, words=tuple(words))

    recorded = {word for word, _ in held.clips}
    probes = [_Probe(model, own, recorded, "word") for own in model.sets if recorded & {*own.leads}]
    right, wrong = [], []
    for word, samples in held.clips:
        if events := next(probe for probe in probes if word in probe.words).hear(samples):
            margin, best = max(events)
            (right if best == word else wrong).append(margin)
    widest = max(probes, key=lambda probe: len(probe.words))
    strays = [max(events)[0] for samples in held.others if (events := widest.hear(samples))]

    # The held-out sounds are easier to reject than those of a home. So raise the threshold as far
    # as loses few words, and further still if it would accept many other sounds.
    threshold = np.clip(np.quantile(right or [0], _WORDS_LOST), _LOWEST, _HIGHEST)
    ceiling = np.quantile(right or [0], _MOST_WORDS_LOST)
    threshold = round(max(threshold, min(np.quantile(strays or [0], 1 - _OTHERS_LET_IN), ceiling)))
    for number in recorded:
        words[number] = replace(words[number], threshold=threshold)
    return replace(model, words=tuple(words), confidence=confidences(right, wrong + strays))


def _tail_scale(is_tuned: bool, fitted: Thresholds) -> float:
    return fitted.tuned_tail_scale if is_tuned else fitted.tail_scale


def _hourly_margins(
    model: Model, vocabulary: Vocabulary, held: HeldOut, tuned: Collection[str], fitted: Thresholds
) -> dict[int, float]:
    """Estimate the margin that each word reaches by mistake once an hour.

    The false alarm rates that users want are too low to count in the speech at hand. But a margin
    is a log of odds, so its tail falls exponentially at a known rate, and the highest few margins
    are enough to extrapolate from. One speaker's habit can sway those, so each fine-tuned word is
    moved halfway towards the mean of the fine-tuned words.
    """

    def highest(word: int) -> Integers:
        probe = _Probe(model, next(own for own in model.sets if word in own.leads), [word], "spot")
        found = [margin for samples in held.talk for margin, _ in probe.hear(samples)]
        return np.sort(found + [_PROBE_THRESHOLD] * _TAIL_EVENTS)[-_TAIL_EVENTS:]

    names = {n: w.name for n, w in enumerate(model.words) if w.name not in vocabulary.grammars}
    with ThreadPoolExecutor(2) as threads:
        tails = dict(zip(names, threads.map(highest, names), strict=True))
    # The k-th highest is reached about k - 1/2 times in that speech.
    rarity = np.log((np.arange(_TAIL_EVENTS, 0, -1) - 0.5) * 3600 / held.talk_seconds).mean()
    hourly = {
        n: float(tails[n].mean() + _tail_scale(names[n] in tuned, fitted) * rarity) for n in names
    }
    own = {n: margin for n, margin in hourly.items() if names[n] in tuned}
    return hourly | {n: (margin + sum(own.values()) / len(own)) / 2 for n, margin in own.items()}


def confidences(right: list[int], wrong: list[int]) -> Integers:
    """Fit a ROM's table of the probability, in 255ths, that an answer with each margin is right.

    It assumes that the ROM hears its own words as often as other sounds.
    """
    from sklearn.linear_model import LogisticRegression  # typed words need not wait for it

    # These extra points keep the curve rising smoothly when there are few margins to fit it to.
    right, wrong = [*right, 0, 8 * _NAT], [*wrong, 2 * _NAT, -8 * _NAT]
    margins = np.array(right + wrong)[:, None] / _NAT
    is_right = np.arange(len(margins)) < len(right)
    curve = LogisticRegression(class_weight="balanced").fit(margins, is_right)
    probabilities = curve.predict_proba(MARGINS[:, None] / _NAT)[:, 1]
    return np.round(255 * probabilities).astype(np.int64)
