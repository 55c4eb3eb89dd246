"""Measures drafts, which have typed words or a few recordings but no generated speech.

The fifteen words and the three phrases are measured with a checkpoint that was pretrained without
any of them.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from scipy.signal import resample_poly

from benchmarks import building, guessing, peers
from benchmarks.commands import trials
from benchmarks.sounds import sounds
from benchmarks.spotting import PHRASES, Bench, hear, hits
from benchmarks.tables import rows, save, verdict
from recipes.networks.build import UNHEARD_BASE
from stapes.acoustic.checkpoint import Checkpoint, load_checkpoint
from stapes.report import metrics
from stapes.report.metrics import Share, Trial
from stapes.report.spotting import unsaid
from stapes.rom import Rom
from stapes.sound.dataset import Clip, scan
from stapes.sound.files import RATE, Samples, read
from stapes.sound.living_room import whole

_DRAWS = 3
_CURVE = {5: 1, 20: _DRAWS}  # for each number of clips a word, how many random draws are averaged


def from_many(recorded: Mapping[str, Sequence[Clip]], count: int, draw: int) -> list[Clip]:
    """Draw `count` clips of each word, each from a different person."""
    random, chosen = np.random.default_rng(draw), []
    for clips in recorded.values():
        each = list({clip.speaker: clip for clip in clips}.values())
        chosen += [each[at] for at in random.permutation(len(each))[:count]]
    return chosen


def from_two(recorded: Mapping[str, Sequence[Clip]], draw: int) -> list[Clip]:
    """Pick up to five clips of each word, from two of the people who recorded most."""
    most = Counter(clip.speaker for clips in recorded.values() for clip in clips)
    two = [speaker for speaker, _ in most.most_common(2 * draw + 2)[-2:]]
    own = ([clip for clip in clips if clip.speaker in two] for clips in recorded.values())
    return [clip for clips in own for clip in clips[:5]]


def made(
    words: Sequence[str],
    clips: Sequence[Clip] = (),
    base: Checkpoint | None = None,
    named: bool = True,
) -> Rom:
    """Build a ROM as `stapes train --quick` would.

    Unless `named`, the folders get names that say nothing of how the words sound.
    """
    folders = {word: word if named else f"词{number:02}" for number, word in enumerate(words)}
    moved = [replace(clip, word=folders[clip.word]) for clip in clips]
    model = building.trained(list(folders.values()), moved, base, specialise=False).model
    renamed = (replace(word, name=name) for word, name in zip(model.words, words, strict=True))
    return Rom("made", replace(model, words=tuple(renamed)))


def childlike(clip: Samples) -> Samples:
    """Raise the pitch and the formants by a quarter."""
    return whole(resample_poly(clip / 1, 4, 5))


def fifteen(corpus: Path, base: Checkpoint) -> dict[str, object]:
    """Measure the fifteen commands when typed, and with more and more recordings."""
    recorded = scan(corpus / "commands" / "train").words
    dev, other_words = (sounds(corpus / part / "dev") for part in ("commands", "takes"))
    words, table = list(recorded), {}

    def measure(name: str, draws: Sequence[Sequence[Clip]], named: bool = True) -> float:
        found = []
        for clips in draws:
            rom = made(words, clips, base, named)
            heard = trials(rom, dev)
            shares = metrics.closed_set(heard), metrics.accepted(heard)
            shares += (metrics.rejected(trials(rom, other_words, labelled=False)),)
            shares += (metrics.closed_set(trials(rom, dev, childlike)),)
            found.append([share.rate for share in shares])
        table[name] = [len(draws), *np.mean(found, 0).tolist()]
        return table[name][1]

    typed = measure("typed only", [[]])
    two = [from_two(recorded, draw) for draw in range(_DRAWS)]
    measure("typed, and up to 5 clips a word from two people", two)
    curves = {"typed, and recorded": {0: typed}, "recorded, under meaningless names": {}}
    for (label, points), named in zip(curves.items(), (True, False), strict=True):
        for count, draws in _CURVE.items():
            chosen = [from_many(recorded, count, draw) for draw in range(draws)]
            points[count] = measure(f"{label}: {count} clips a word", chosen, named)
    peer = peers.SphinxGrammar.of_words(words)
    sphinx = Share.of(peer.hear(clip) == path.parent.name for path, clip in dev.items()).rate
    plot(curves, sphinx)
    return {"fifteen": rows(table), "against_sphinx": verdict(typed - sphinx, "PocketSphinx")}


def plot(curves: dict[str, dict[int, float]], sphinx: float) -> None:
    axes = (figure := Figure((6, 3.4), layout="constrained")).subplots()
    for label, points in curves.items():
        axes.plot(list(points), [100 * share for share in points.values()], "o-", label=label)
    axes.axhline(100 * sphinx, color="grey", linestyle=":", label="PocketSphinx, typed")
    axes.set(xlabel="clips a word, each from a different person", ylabel="closed-set, %")
    axes.set_xticks([0, *_CURVE])
    axes.legend()
    save(figure, "clips.svg")


def phrases(corpus: Path, base: Checkpoint) -> str:
    """Tabulate the miss rates of the typed wake phrases.

    They are measured at the default thresholds, and at those that give one false alarm an hour on
    this sound.
    """
    bench, rom = Bench(corpus), made(PHRASES, base=base)
    talk = {**bench.reading, **bench.noise}
    allowed = round(sum(map(len, talk.values())) / RATE / 3600)
    alarms, table = bench.false_alarms(rom), {}

    def at(threshold: int, word: str) -> Rom:
        model = made([word], base=base).model
        words = (replace(model.words[0], spot_threshold=threshold),)
        # A confidence is then half of the margin, less its lowest.
        sets = (replace(model.sets[0], wait_steps=2),)
        return Rom(word, replace(model, words=words, sets=sets, confidence=np.arange(128)))

    for word in PHRASES:
        keen = at(-40, word)
        heard = (Trial(p, None, tuple(hear(keen, sound)), 0) for p, sound in talk.items())
        false = sorted(e.confidence for one in unsaid(heard, bench.said) for e in one.events)
        tuned = at(2 * round(255 * [0, *false][-1 - min(allowed, len(false))]) - 62, word)
        examples = bench.examples(bench.phrases, word, noisy=True)
        missed, usual = (
            Share.of(not hits(r, example, word) for example in examples) for r in (tuned, rom)
        )
        table[word] = [missed, usual, alarms[word]]
    return rows(table)


def other_microphone(clip: Samples) -> Samples:
    """Simulate a different microphone.

    It has no bass, a peak of 6 dB at 3 kHz and nothing above 6 kHz. It is 12 dB quieter, and its
    hiss is 35 dB below the signal.
    """
    hertz = np.fft.rfftfreq(len(clip), 1 / RATE) + 1
    gains = (1 + np.exp(-np.square((hertz - 3000) / 700))) / np.hypot(1, np.square(250 / hertz))
    wave = np.fft.irfft(np.fft.rfft(clip) * gains / np.hypot(1, (hertz / 6000) ** 6), len(clip)) / 4
    return whole(wave + np.random.default_rng(0).normal(0, wave.std() / 56, len(wave)))


def family(corpus: Path) -> list[float]:
    """Train on three people's own words, and test on the same people with another microphone.

    Returns the share of those words that is accepted, and the share of their other words that is
    rejected.
    """
    recorded, found = scan(corpus / "arabic" / "dev").words, []
    people = sorted({str(clip.speaker) for clips in recorded.values() for clip in clips})
    for draw in range(_DRAWS):
        random = np.random.default_rng(draw)
        words, three = (
            random.permutation(list(recorded))[:12].tolist(),
            random.permutation(people)[:3],
        )
        own = [[c for c in recorded[word] if c.speaker == who] for word in words for who in three]
        rom = made(words, [clip for clips in own for clip in clips[:5]])
        rest = {clip.path: read(clip.path) for clips in own for clip in clips[5:]}
        spare = [
            c.path for w in recorded if w not in words for c in recorded[w] if c.speaker in three
        ]
        others = trials(rom, {path: read(path) for path in spare[::3]}, other_microphone, False)
        heard = trials(rom, rest, other_microphone)
        found.append([metrics.accepted(heard).rate, metrics.rejected(others).rate])
    return np.mean(found, 0).tolist()


def figures(corpus: Path) -> dict[str, object]:
    base = load_checkpoint(UNHEARD_BASE)
    return {
        **fifteen(corpus, base),
        "phrases": phrases(corpus, base),
        "family": family(corpus),
        "guesses": guessing.wrong_words(),
    }
