"""Sets thresholds and confidences by playing held-out sound to the integer engine."""

from collections.abc import Collection, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace

import numpy as np

from stapes.acoustic.thresholds import Thresholds
from stapes.frontend.features import LogEnergies
from stapes.rom.model import MARGINS, Integers, Model
from stapes.sound.files import RATE, Samples
from stapes.toolchain.source import layout
from stapes.training.build import typed
from stapes.training.build.probe import PROBE_THRESHOLD, Probe, any_part, ended
from stapes.training.data.segments import FRAME
from stapes.training.data.splicing import near_misses
from stapes.vocabulary.sets import Vocabulary

# With less running speech than this, a rate of false alarms would be a guess.
ENOUGH_TALK_SECONDS = 300

_NAT = layout.SCORES_PER_NAT
_LOWEST, _HIGHEST = 0, 4 * _NAT
_WORDS_LOST, _MOST_WORDS_LOST = 0.02, 0.07
_OTHERS_LET_IN = 0.05
_TALK_RISE = 3
_ENOUGH_CLIPS = 150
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


def calibrate(
    model: Model,
    vocabulary: Vocabulary,
    held: HeldOut,
    tuned: Collection[str],
    specialised: Collection[str],
    fitted: Thresholds,
) -> Model:
    """Set the thresholds for spotting and for word mode, and the table of confidences.

    Each stays as it is unless there is enough held-out sound to do better. A `specialised` word's
    threshold for spotting already rests on hours of generated talk, so it can only rise.
    """
    words = list(model.words)
    if held.talk_seconds >= ENOUGH_TALK_SECONDS:
        tails = {
            number: fitted.tuned_tail_scale if word.name in tuned else fitted.tail_scale
            for number, word in enumerate(words)
            if word.name not in vocabulary.grammars
        }
        hourly = hourly_margins(model, tails, [ended(samples) for samples in held.talk])
        hourly |= towards_mean({n: own for n, own in hourly.items() if words[n].name in tuned})
        for number, margin in hourly.items():
            word = words[number]
            margin -= tails[number] * np.log(vocabulary.rate(word.name))
            least = word.spot_threshold * (word.name in specialised)
            words[number] = replace(word, spot_threshold=max(typed.spot_threshold(margin), least))
    if len(held.clips) < _ENOUGH_CLIPS:
        return replace(model, words=tuple(words))

    recorded = {word for word, _ in held.clips}
    unlimited = any_part(model)
    right, _ = _answers(unlimited, recorded, held.clips)
    _, strays = _answers(unlimited, recorded, [(None, samples) for samples in held.others])

    # The held-out sounds are easier to reject than those of a home. So raise the threshold as far
    # as loses few words, and further still if it would accept many other sounds.
    threshold = np.clip(np.quantile(right or [0], _WORDS_LOST), _LOWEST, _HIGHEST)
    ceiling = np.quantile(right or [0], _MOST_WORDS_LOST)
    threshold = round(max(threshold, min(np.quantile(strays or [0], 1 - _OTHERS_LET_IN), ceiling)))
    for number in recorded:
        words[number] = replace(words[number], threshold=threshold)
    model = replace(model, words=tuple(words))
    # A word that is heard in the held-out talk is one that people's sentences often sound like.
    for number in _heard_in(model, recorded, held.talk):
        words[number] = replace(words[number], threshold=threshold + _TALK_RISE)
    model = replace(model, words=tuple(words))

    # What the worst part allows depends on the threshold, so the margins are measured again.
    near = near_misses(held.clips, np.random.default_rng(0))
    others = [(None, samples) for samples in (*held.others[: len(near)], *near)]
    right, wrong = _answers(model, recorded, [*held.clips, *others])
    return replace(model, confidence=confidences(right, wrong))


def _probes(model: Model, words: Collection[int]) -> list[Probe]:
    """A probe in word mode for each set that has any of `words`."""
    return [Probe(model, own, words, "word") for own in model.sets if {*words} & {*own.leads}]


def _heard_in(model: Model, words: Collection[int], talk: Sequence[Samples]) -> set[int]:
    """Those of `words` that are accepted between the pauses of some running speech."""
    probes = _probes(model, words)
    answers = (answer for samples in talk for own in probes for answer in own.hear(ended(samples)))
    return {best for margin, best in answers if margin >= model.words[best].threshold} & {*words}


def _answers(
    model: Model, words: Collection[int], clips: Sequence[tuple[int | None, Samples]]
) -> tuple[list[int], list[int]]:
    """The margins of the right and of the wrong answers. A clip of None says none of the words."""
    probes = sorted(_probes(model, words), key=lambda probe: -len(probe.words))
    right, wrong = [], []
    for word, samples in clips:
        probe = next(probe for probe in probes if word is None or word in probe.words)
        if answers := probe.hear(ended(samples)):
            margin, best = max(answers)
            (right if best == word else wrong).append(margin)
    return right, wrong


def hourly_margins(
    model: Model, tail_scales: Mapping[int, float], talk: Sequence[LogEnergies]
) -> dict[int, float]:
    """Estimate the margin that each word of `tail_scales` reaches by mistake once an hour.

    The false alarm rates that users want are too low to count in the speech at hand. But a margin
    is a log of odds, so its tail falls exponentially at a known rate, and the highest few margins
    are enough to extrapolate from.
    """

    def highest(word: int) -> Integers:
        probe = Probe.spotting(model, word)
        found = [margin for energies in talk for margin, _ in probe.hear(energies)]
        return np.sort(found + [PROBE_THRESHOLD] * _TAIL_EVENTS)[-_TAIL_EVENTS:]

    with ThreadPoolExecutor(2) as threads:
        tails = dict(zip(tail_scales, threads.map(highest, tail_scales), strict=True))
    # The k-th highest is reached about k - 1/2 times in that speech.
    hours = sum(map(len, talk)) * FRAME / RATE / 3600
    rarity = np.log((np.arange(_TAIL_EVENTS, 0, -1) - 0.5) / hours).mean()
    return {n: float(tails[n].mean() + scale * rarity) for n, scale in tail_scales.items()}


def towards_mean(margins: Mapping[int, float]) -> dict[int, float]:
    """Move each word's margin halfway to the mean of all, since one speaker's habit can sway it."""
    return {n: (own + sum(margins.values()) / len(margins)) / 2 for n, own in margins.items()}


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
