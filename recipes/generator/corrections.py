"""Measures how real speech differs from generated speech, to a network that is specialised.

It prints the values for `CORRECTIONS` in `stapes.training.build.forecast`. Two vocabularies are
specialised from the checkpoint that never heard their words. The real speech is all from
train/, and the real talk is from parts that neither that checkpoint nor the specialising heard.
"""

import argparse
import tempfile
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from benchmarks.sounds import Mixer
from benchmarks.typed import copy_clips
from recipes.corpus import Corpus
from recipes.networks.build import UNHEARD_BASE
from stapes.acoustic.checkpoint import load_checkpoint
from stapes.frontend.features import LogEnergies
from stapes.rom.model import Integers, Model
from stapes.sound.dataset import Clip, scan
from stapes.sound.files import RATE, read
from stapes.training.build.calibrate import hourly_margins
from stapes.training.build.forecast import Corrections, margins
from stapes.training.build.probe import Probe, ended
from stapes.training.data.segments import FRAME
from stapes.training.data.trials import Trials
from stapes.training.sources import choose
from stapes.training.train import train
from stapes.vocabulary.lexicon import says_any

_SENTENCES = {"books": 900, "volunteers": 600}
_CLIPS = {"phrases": 200, "commands": 80}  # of each word
_RECORDINGS = 20  # of each phrase, to find what recordings add
_TAIL_EVENTS = 15
_TALK_TO_MIX = 200  # sentences


def tail_scale(model: Model, word: int, talk: Sequence[LogEnergies]) -> float:
    """The mean excess of the highest margins over the next, which estimates an exponential tail."""
    probe = Probe.spotting(model, word)
    found = np.sort([margin for energies in talk for margin, _ in probe.hear(energies)])
    highest = found[-_TAIL_EVENTS - 1 :]
    return float((highest[1:] - highest[0]).mean())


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
    with tempfile.TemporaryDirectory() as top:
        copy_clips(clips, Path(top))
        sources = choose([Path(top)] * bool(clips), words)
        trained = train(sources, base=load_checkpoint(UNHEARD_BASE))
    assert trained.trials
    return trained.model, trained.trials


def measure(corpus: Corpus) -> Corrections:
    random, listed = np.random.default_rng(0), corpus.utterances()
    sentences = []
    for source, count in _SENTENCES.items():
        own = [utterance for utterance in listed if utterance.source == source]
        sentences += [own[at] for at in random.permutation(len(own))[:count]]
    talk = [(own.text, ended(read(own.path))) for own in sentences]
    noises = [read(path) for path in corpus.noises()["noise"][::3]]
    talk += [("", ended(read(path))) for path in corpus.noises()["household"]]
    mixer = Mixer(noises, [read(own.path) for own in sentences[:_TALK_TO_MIX]])
    hours = sum(len(own) for _, own in talk) * FRAME / RATE / 3600
    print(f"{hours:.1f} hours of real talk and household sounds")

    models, real_talk, clips = {}, {}, {}
    for part, count in _CLIPS.items():
        recorded = scan(corpus.train_folder(part)).words
        models[part] = specialised(list(recorded))
        clips[part] = [
            (label, read(own[at].path))
            for label, own in enumerate(recorded.values())
            for at in random.permutation(len(own))[:count]
        ]
        for label, word in enumerate(recorded):
            real_talk[part, label] = [own for text, own in talk if not says_any(text, [word])]

    # The phrases are what people spot, so the commands only help to find the slope.
    phrases = scan(corpus.train_folder("phrases")).words
    spoken = [real_talk["phrases", n] for n in range(len(phrases))]
    tail = np.mean([tail_scale(models["phrases"][0], *own) for own in enumerate(spoken)]).item()

    def hourly(model: Model, word: int, sounds: Sequence[LogEnergies]) -> float:
        return hourly_margins(model, {word: tail}, sounds)[word]

    pairs = [
        [hourly(models[part][0], n, own) for own in ([models[part][1].talk], real)]
        for (part, n), real in real_talk.items()
    ]
    print("each word's hourly margin, generated and real:", np.round(pairs).tolist())
    slope = np.polyfit(np.array(pairs)[:, 0], np.array(pairs)[:, 1], 1)[0].item()
    constant = pooled([real - slope * generated for generated, real in pairs[: len(phrases)]], tail)

    recordings = [clip for own in phrases.values() for clip in own[-_RECORDINGS:]]
    model, trials = specialised(list(phrases), recordings)
    excesses = [
        hourly(model, n, real) - constant - slope * hourly(model, n, [trials.talk])
        for n, real in enumerate(spoken)
    ]
    excess = pooled(excesses, tail)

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
    found = constant, slope, excess, tail, amid_talk, alone
    return Corrections(*(round(value, 2) for value in found))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("more_speech", type=Path, help="holds books, volunteers, untranscribed")
    arguments = parser.parse_args()
    print(measure(Corpus(arguments.corpus, arguments.more_speech)))
