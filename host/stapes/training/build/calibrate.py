"""Sets thresholds and confidences, by playing held-out sound to the real engine."""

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

# Any lower, and half a word would often give an event and hide the margin of the whole.
_PROBE_THRESHOLD = -3 * _NAT
_TAIL_EVENTS = 6


@dataclass(frozen=True)
class HeldOut:
    clips: list[tuple[int, Samples]]  # sayings of the model's words, each with its word's number
    others: list[Samples]  # other words
    talk: list[Samples]  # running speech of real people

    @property
    def talk_seconds(self) -> float:
        return sum(map(len, self.talk)) / RATE


class _Probe:
    """The engine, listening for some of the words and giving margins in place of confidences."""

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
        """The margin and the best word of each event."""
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
    """Each kind of threshold stays as it is unless there is enough sound to do better."""
    words = list(model.words)
    if held.talk_seconds >= ENOUGH_TALK_SECONDS:
        for number, hourly in _hourly_margins(model, vocabulary, held, tuned, fitted).items():
            name = words[number].name
            wary = hourly - _tail_scale(name in tuned, fitted) * np.log(vocabulary.rate(name))
            words[number] = replace(words[number], spot_threshold=typed.spot_threshold(wary))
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

    # The sounds at hand are tamer than a home's. So go as high as costs few words, and higher
    # still if that would let many other sounds in.
    threshold = np.clip(np.quantile(right or [0], _WORDS_LOST), _LOWEST, _HIGHEST)
    dearest = np.quantile(right or [0], _MOST_WORDS_LOST)
    threshold = round(max(threshold, min(np.quantile(strays or [0], 1 - _OTHERS_LET_IN), dearest)))
    for number in recorded:
        words[number] = replace(words[number], threshold=threshold)
    return replace(model, words=tuple(words), confidence=confidences(right, wrong + strays))


def _tail_scale(is_tuned: bool, fitted: Thresholds) -> float:
    return fitted.tuned_tail_scale if is_tuned else fitted.tail_scale


def _hourly_margins(
    model: Model, vocabulary: Vocabulary, held: HeldOut, tuned: Collection[str], fitted: Thresholds
) -> dict[int, float]:
    """The margin that each word reaches by mistake once an hour.

    The rates that users want are too low to count in the speech at hand. But a margin is a log of
    odds, so high ones thin out at a known pace, and the highest few tell where each word stands.
    One talker's habit can sway those, so each tuned word is drawn halfway towards their mean.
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
    """The chance that an answer is right, if the ROM hears its words as often as other sounds."""
    from sklearn.linear_model import LogisticRegression  # typed words need not wait for it

    # These keep the curve rising, and not a cliff, when there is little to measure it on.
    right, wrong = [*right, 0, 8 * _NAT], [*wrong, 2 * _NAT, -8 * _NAT]
    margins = np.array(right + wrong)[:, None] / _NAT
    is_right = np.arange(len(margins)) < len(right)
    curve = LogisticRegression(class_weight="balanced").fit(margins, is_right)
    probabilities = curve.predict_proba(MARGINS[:, None] / _NAT)[:, 1]
    return np.round(255 * probabilities).astype(np.int64)
