"""Measures how real speech differs from generated speech, to a network that is specialised.

It prints the values for `CORRECTIONS` in `stapes.training.build.forecast`. Some vocabularies are
specialised from the checkpoint that never heard their words. The real speech is all from
train/, and the real talk is the untranscribed part, which no network has heard.
"""

import argparse
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np

from benchmarks import building
from benchmarks.sounds import Mixer
from recipes.corpus import Corpus
from recipes.networks.build import UNHEARD_BASE
from stapes.acoustic.checkpoint import load_checkpoint
from stapes.frontend.features import LogEnergies, log_energies
from stapes.rom.model import Integers, Model
from stapes.sound.dataset import Clip, scan
from stapes.sound.decoding import SoundError
from stapes.sound.files import RATE, Samples, read
from stapes.training.build.calibrate import hourly_margins
from stapes.training.build.forecast import Corrections, margins
from stapes.training.build.probe import PROBE_THRESHOLD, Probe, ended
from stapes.training.data.segments import FRAME
from stapes.training.data.trials import Trials

# False alarms are measured on these keywords, beside the recorded phrases.
_KEYWORDS = (("hey stapes", "marvin", "okay kitchen"), ("hello robot", "snowboy", "tabitha"))
_REALLY_SAID = "computer"  # The talk has no transcripts to excuse this word's events by.
_ONE_FILE_IN = 2
_CLIPS = {"phrases": 200, "commands": 80}  # of each word
_RECORDINGS = 20  # of each phrase, to find what recordings add
_TAIL_EVENTS = 12


def highest(model: Model, word: int, talk: LogEnergies) -> Integers:
    """The highest margins of a word's false alarms, in rising order."""
    found = [margin for margin, _ in Probe.spotting(model, word).hear(talk)]
    return np.sort([*found, *[PROBE_THRESHOLD] * _TAIL_EVENTS])[-_TAIL_EVENTS:]


def shortfall(generated: Integers, real: Integers, threshold: float) -> float:
    """The fall in the generated margins that would have them missed as often as the real ones."""
    return float(np.quantile(generated, np.mean(real < threshold)) - threshold)


def pooled(excesses: Sequence[float], tail: float) -> float:
    """The one rise in several words' thresholds that brings their mean rate to the promised one.

    Each excess is how far a word's real hourly margin lies above its forecast. The worst word
    gives most of the false alarms, so this is more than their mean.
    """
    return float(tail * np.log(np.mean(np.exp(np.divide(excesses, tail)))))


def specialised(words: Sequence[str], clips: Sequence[Clip] = ()) -> tuple[Model, Trials]:
    trained = building.trained(words, clips, load_checkpoint(UNHEARD_BASE))
    assert trained.trials
    return trained.model, trained.trials


def _real_talk(corpus: Corpus) -> tuple[LogEnergies, list[Samples]]:
    """The features of hours of talk and household sound, and the samples of its named readers."""
    features, readers = [log_energies(read(path)) for path in corpus.noises()["household"]], []
    for own in [u for u in corpus.utterances() if u.source == "untranscribed"][::_ONE_FILE_IN]:
        with suppress(SoundError):
            features.append(log_energies(samples := read(own.path)))
            readers += [samples] * bool(own.speaker)
    return np.concatenate(features), readers


def _false_alarms(
    typed: Sequence[tuple[Model, Trials]], recorded: tuple[Model, Trials], talk: LogEnergies
) -> tuple[float, float, float, float]:
    """The first four fields of `Corrections`. `recorded` has the words of the first of `typed`."""
    hours = len(talk) * FRAME / RATE / 3600
    found = [
        (model, trials, number, highest(model, number, talk))
        for model, trials in (*typed, recorded)
        for number, word in enumerate(model.words)
        if word.name != _REALLY_SAID
    ]
    is_typed = np.array([model is not recorded[0] for model, *_ in found])
    tops = np.array([top for *_, top in found])
    # The mean excess over the lowest of them estimates the scale of an exponential tail.
    tail = (tops[:, 1:] - tops[:, :1]).mean().item()
    real = tops[:, 0] + tail * np.log(_TAIL_EVENTS / hours)
    generated = np.array([hourly_margins(m, {n: tail}, [t.talk])[n] for m, t, n, _ in found])
    print(f"Hourly margins, generated and in {hours:.1f} hours of real sound:")
    for (model, _, number, top), *both in zip(found, generated, real, strict=True):
        print(f"  {model.words[number].name}: {np.round(both)}, from {top}")
    slope = np.polyfit(generated[is_typed], real[is_typed], 1)[0].clip(0, 1).item()
    excesses = real - slope * generated
    constant = pooled(excesses[is_typed].tolist(), tail)
    added = excesses[~is_typed].mean() - excesses[: np.sum(~is_typed)].mean()
    return constant, slope, added.item(), tail


def measure(corpus: Corpus) -> Corrections:
    random, (talk, readers) = np.random.default_rng(0), _real_talk(corpus)
    mixer = Mixer([read(path) for path in corpus.noises()["noise"][::3]], readers)
    models, clips = {}, {}
    for part, count in _CLIPS.items():
        recorded = scan(corpus.train_folder(part)).words
        models[part] = specialised(list(recorded))
        clips[part] = [
            (label, read(own[at].path))
            for label, own in enumerate(recorded.values())
            for at in random.permutation(len(own))[:count]
        ]
    phrases = scan(corpus.train_folder("phrases")).words
    recordings = [clip for own in phrases.values() for clip in own[-_RECORDINGS:]]
    typed = [models["phrases"], *map(specialised, _KEYWORDS)]
    alarms = _false_alarms(typed, specialised(list(phrases), recordings), talk)

    model, trials = models["phrases"]
    labels, mixed = zip(*((n, mixer.in_talk(clip)) for n, clip in clips["phrases"]), strict=True)
    real = margins(model, "spot", labels, [ended(mixer.noisy(s, float(s.std()))) for s in mixed])
    threshold = np.mean([word.spot_threshold for word in model.words]).item()
    amid_talk = shortfall(margins(model, "spot", trials.labels, trials.amid_talk), real, threshold)

    model, trials = models["commands"]
    labels, said = zip(*clips["commands"], strict=True)
    real = margins(model, "word", labels, [*map(ended, said)])
    generated = margins(model, "word", trials.labels, trials.alone)
    alone = shortfall(generated, real, model.words[0].threshold)
    found = *alarms, amid_talk, alone
    return Corrections(*(round(value, 2) for value in found))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("more_speech", type=Path, help="holds books, volunteers, untranscribed")
    arguments = parser.parse_args()
    print(measure(Corpus(arguments.corpus, arguments.more_speech)))
