"""Sets the thresholds of specialised words on generated speech, and forecasts their errors.

Generated speech is easier than real speech for a network that was trained on it. So each figure
from it is corrected by what the two gave side by side, which `recipes.generator.corrections`
measures.
"""

import math
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import compress

import numpy as np

from stapes.frontend.features import LogEnergies
from stapes.rom.model import MARGINS, Integers, Model
from stapes.training.build import typed
from stapes.training.build.calibrate import confidences, hourly_margins
from stapes.training.build.probe import Probe, any_part
from stapes.training.data.trials import Trials
from stapes.vocabulary.sets import Vocabulary

UNHEARD = int(MARGINS[0])  # stands for the margin of an utterance that got no right answer


@dataclass(frozen=True)
class Corrections:
    """How margins on real speech differ from those on generated speech, in quarters of a nat."""

    # The margin that real talk gives a word once an hour is this constant, plus this multiple of
    # the one that generated talk gives it.
    hourly: float
    hourly_slope: float
    # What a word's recordings add to the margins that real talk gives it. That is less than
    # nothing, because training makes negative examples out of them too.
    recorded: float
    tail_scale: float  # the rise in margin that makes a false alarm e times rarer
    # How much lower a real word's margin is, amid talk and by itself.
    shortfall_amid_talk: float
    shortfall_alone: float


CORRECTIONS = Corrections(
    hourly=5.71,
    hourly_slope=0.5,
    recorded=-3.58,
    tail_scale=11.15,
    shortfall_amid_talk=5.67,
    shortfall_alone=18,
)


@dataclass(frozen=True)
class Forecast:
    """What to expect of the specialised words from new speakers, in the model's own mode."""

    missed: float  # the share of utterances
    # When spotting, the false alarms of all the keywords together in an hour of talk. Between
    # pauses, the share of other short remarks that are taken for a word.
    false: float


def with_spot_thresholds(
    model: Model, vocabulary: Vocabulary, recorded: Collection[str], trials: Trials
) -> Model:
    """Give each specialised word the threshold for its wanted rate of false alarms."""
    words, tail = list(model.words), CORRECTIONS.tail_scale
    tails = dict.fromkeys(np.unique(trials.labels).tolist(), tail)
    for number, generated in hourly_margins(model, tails, [trials.talk]).items():
        hourly = CORRECTIONS.hourly + CORRECTIONS.hourly_slope * generated
        hourly += CORRECTIONS.recorded * (words[number].name in recorded)
        margin = hourly - tail * math.log(vocabulary.rate(words[number].name))
        words[number] = replace(words[number], spot_threshold=typed.spot_threshold(margin))
    return replace(model, words=tuple(words))


def no_looser(model: Model, draft: Model, words: Collection[str], trials: Trials) -> Model:
    """Raise the thresholds of `words` by as much as adaptation has raised other speech's margins.

    A network that is adapted to a vocabulary expects it, and finds more of it in anything else.
    `draft` is the same vocabulary with the pretrained network, for which the thresholds were set.
    """
    raised = list(model.words)
    for number, own in enumerate(model.sets):
        if chosen := [word for word in own.leads if raised[word].name in words]:
            now, before = (
                np.quantile(_highest(Probe(m, m.sets[number], chosen, "word"), trials.remarks), 0.9)
                for m in map(any_part, (model, draft))
            )
            rise = max(round(now - before), 0)
            for word in chosen:
                first = model.words[word]
                spotting = typed.spot_threshold(first.spot_threshold + rise)
                raised[word] = replace(
                    first, threshold=first.threshold + rise, spot_threshold=spotting
                )
    return replace(model, words=tuple(raised))


def with_confidences(model: Model, trials: Trials) -> Model:
    """Fit the table of confidences, with near misses and other remarks as the wrong answers.

    People's near misses come closer than generated ones, so the wrong margins are raised.
    """
    own = next(own for own in model.sets if trials.labels[0] in own.leads)
    right = margins(model, "word", trials.labels, trials.alone)
    wrong = _highest(Probe(model, own, own.leads, "word"), [*trials.near_misses, *trials.remarks])
    raised = np.minimum(np.add(wrong, round(CORRECTIONS.shortfall_alone)), right.max())
    return replace(model, confidence=confidences([*right[right > UNHEARD]], [*raised]))


def _highest(probe: Probe, sounds: Sequence[LogEnergies]) -> list[int]:
    return [max((margin for margin, _ in probe.hear(own)), default=UNHEARD) for own in sounds]


def forecast(model: Model, vocabulary: Vocabulary, trials: Trials) -> Forecast | None:
    """Returns None for a model that spots no specialised word."""
    if model.mode == "spot":
        numbers = [vocabulary.words.index(word) for word in vocabulary.keywords]
        if not (chosen := np.isin(trials.labels, numbers)).any():
            return None
        labels = trials.labels[chosen]
        found = margins(model, "spot", labels, [*compress(trials.amid_talk, chosen)])
        least = np.array([word.spot_threshold for word in model.words])
        missed = found - CORRECTIONS.shortfall_amid_talk < least[labels]
        return Forecast(float(missed.mean()), sum(map(vocabulary.rate, vocabulary.keywords)))

    least = np.array([word.threshold for word in model.words])
    # The correction is for whole margins, and not for those that a worst part has capped.
    whole, capped = (
        margins(own, "word", trials.labels, trials.alone) for own in (any_part(model), model)
    )
    # It was measured on words. A sentence's margin is capped by its doubts in any case.
    is_word = np.array([word.name not in vocabulary.grammars for word in model.words])
    whole = whole - CORRECTIONS.shortfall_alone * is_word[trials.labels]
    missed = np.minimum(whole, capped) < least[trials.labels]
    probe = Probe(model, next(own for own in model.sets if own.leads), range(len(least)), "word")
    accepted = [
        any(best in probe.words and margin >= least[best] for margin, best in probe.hear(remark))
        for remark in trials.remarks
    ]
    return Forecast(float(missed.mean()), float(np.mean(accepted)))


def margins(
    model: Model, mode: str, labels: Iterable[int], utterances: Sequence[LogEnergies]
) -> Integers:
    """The margin of the right answer to each utterance, in the first set that has its word."""
    everything = range(len(model.words))
    probes = [Probe(model, own, everything, mode) for own in model.sets if own.leads]
    found = []
    for label, energies in zip(labels, utterances, strict=True):
        answers = next(probe for probe in probes if label in probe.words).hear(energies)
        found.append(max((margin for margin, best in answers if best == label), default=UNHEARD))
    return np.array(found)
