"""Typed words and few recordings, beside PocketSphinx: `python -m benchmarks.typed CORPUS`.

The fifteen words and the three phrases are measured with the base that has heard neither, which
`invoke networks` leaves in the cache folder.
"""

import argparse
import shutil
import tempfile
import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from scipy.signal import resample_poly

from benchmarks import peers
from benchmarks.commands import trials
from benchmarks.sounds import sounds, whole
from benchmarks.spotting import PHRASES, Bench, hear, hits
from recipes.networks.build import UNHEARD_BASE
from recipes.speech import write_sayings
from recipes.voices import UNHEARD_VOICES
from stapes.errors import StapesError
from stapes.grammar import Grammar
from stapes.paths import cache_folder
from stapes.report import metrics
from stapes.report.metrics import Share, Trial
from stapes.report.spotting import unsaid
from stapes.rom import Rom
from stapes.sound.augment import reverberate, to_samples
from stapes.sound.dataset import Clip, scan
from stapes.sound.files import RATE, Samples, read
from stapes.training.base import Base, load_base
from stapes.training.sources import choose
from stapes.training.train import train

LAMP = ("lights on", "lights off", "night light")
PLOT = Path(__file__).parent.parent / "docs" / "clips.svg"

_DRAWS = 3
_CURVE = (5, 20)  # clips a word


def made(
    words: Sequence[str], clips: Sequence[Clip] = (), base: Base | None = None, named: bool = True
) -> Rom:
    """As `stapes train` would. Unless `named`, the folders' names say nothing of the words."""
    folders = {word: word if named else f"词{number:02}" for number, word in enumerate(words)}
    with tempfile.TemporaryDirectory() as top:
        for clip in clips:
            Path(top, folders[clip.word]).mkdir(exist_ok=True)
            shutil.copy(clip.path, Path(top, folders[clip.word]))
        sources = choose([Path(top)] * bool(clips), list(folders.values()))
        model = train(sources, base=base).model
    renamed = (replace(word, name=name) for word, name in zip(model.words, words, strict=True))
    return Rom("made", replace(model, words=tuple(renamed)))


def childlike(clip: Samples) -> Samples:
    """Pitch and formants a quarter higher."""
    return whole(resample_poly(clip / 1, 4, 5))


class Fifteen:
    def __init__(self, corpus: Path, base: Base) -> None:
        self._base, self._train = base, scan(corpus / "commands" / "train").words
        self._dev, self._takes = (sounds(corpus / part / "dev") for part in ("commands", "takes"))
        self.words = list(self._train)

    def from_many(self, count: int, draw: int) -> list[Clip]:
        random, chosen = np.random.default_rng(draw), []
        for clips in self._train.values():
            each = list({clip.speaker: clip for clip in clips}.values())
            chosen += [each[at] for at in random.permutation(len(each))[:count]]
        return chosen

    def from_two(self, draw: int) -> list[Clip]:
        """Up to five of each word, from two of the people who recorded most."""
        most = Counter(clip.speaker for clips in self._train.values() for clip in clips)
        two = [speaker for speaker, _ in most.most_common(2 * draw + 2)[-2:]]
        own = ([clip for clip in clips if clip.speaker in two] for clips in self._train.values())
        return [clip for clips in own for clip in clips[:5]]

    def measure(self, name: str, draws: Sequence[Sequence[Clip]], named: bool = True) -> float:
        rows = []
        for clips in draws:
            started = time.monotonic()
            rom = made(self.words, clips, self._base, named)
            seconds, heard = time.monotonic() - started, trials(rom, self._dev)
            shares = metrics.closed_set(heard), metrics.accepted(heard)
            shares += (metrics.rejected(trials(rom, self._takes, labelled=False)),)
            shares += (metrics.closed_set(trials(rom, self._dev, childlike)),)
            rows.append([*(100 * (share.rate or 0) for share in shares), seconds, len(clips)])
        form = "closed-set {:.1f}, accepted {:.1f}, takes rejected {:.1f}, raised {:.1f}, {:.0f} s"
        print(
            f"{name}: {form.format(*np.mean(rows, 0))}; each {np.round(rows, 1).tolist()}",
            flush=True,
        )
        return float(np.mean(rows, 0)[0])

    def sphinx(self) -> float:
        peer = peers.SphinxGrammar(Grammar(f"public <word> = {' | '.join(self.words)};"))
        right = Share.of(peer.hear(clip) == path.parent.name for path, clip in self._dev.items())
        print(f"PocketSphinx: closed-set {right}")
        return 100 * (right.rate or 0)


def fifteen(corpus: Path, base: Base) -> None:
    bench, draws = Fifteen(corpus, base), range(_DRAWS)
    typed = bench.measure("typed", [[]])
    bench.measure("typed, and 5 clips from two people", [bench.from_two(n) for n in draws])
    curves = {"typed, and recorded": {0: typed}, "recorded only": {}}
    for (label, points), named in zip(curves.items(), (True, False), strict=True):
        for count in _CURVE:
            chosen = [bench.from_many(count, n) for n in (draws if count == 20 else [0])]
            points[count] = bench.measure(f"{label}, {count} clips", chosen, named)
    plot(curves, bench.sphinx())


def plot(curves: dict[str, dict[int, float]], sphinx: float) -> None:
    axes = (figure := Figure((6, 3.4), layout="constrained")).subplots()
    for label, points in curves.items():
        axes.plot(list(points), list(points.values()), "o-", label=label)
    axes.axhline(sphinx, color="grey", linestyle=":", label="PocketSphinx, typed")
    axes.set(xlabel="clips a word, each from a different person", ylabel="closed-set, %")
    axes.set_xticks([0, *_CURVE])
    axes.legend()
    figure.savefig(PLOT, metadata={"Date": None, "Creator": None})


def phrases(corpus: Path, base: Base) -> None:
    """At the default thresholds, and at those that give one false alarm an hour on this sound."""
    bench, rom = Bench(corpus), made(PHRASES, base=base)
    talk = {**bench.reading, **bench.noise}
    allowed = round(sum(map(len, talk.values())) / RATE / 3600)
    alarms = bench.false_alarms(rom)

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
        scenes = bench.scenes(bench.phrases, word, noisy=True)
        missed, usual = (
            Share.of(not hits(r, scene, word) for scene in scenes) for r in (tuned, rom)
        )
        print(f"{word}: missed {missed}; by default {usual}, with {alarms[word]} false alarms")


def other_microphone(clip: Samples) -> Samples:
    """No bass, a peak of 6 dB at 3 kHz and nothing above 6, 12 dB quieter, and hiss 35 dB down."""
    hertz = np.fft.rfftfreq(len(clip), 1 / RATE) + 1
    gains = (1 + np.exp(-np.square((hertz - 3000) / 700))) / np.hypot(1, np.square(250 / hertz))
    wave = np.fft.irfft(np.fft.rfft(clip) * gains / np.hypot(1, (hertz / 6000) ** 6), len(clip)) / 4
    return whole(wave + np.random.default_rng(0).normal(0, wave.std() / 56, len(wave)))


def family(corpus: Path) -> None:
    recorded, rows = scan(corpus / "arabic" / "dev").words, []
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
        rows.append([metrics.accepted(heard).rate, metrics.rejected(others).rate])
    print(f"a family: accepted, and their other words rejected: {np.mean(rows, 0)}; each {rows}")


def lamp(corpus: Path) -> None:
    rom, random = made(LAMP), np.random.default_rng(0)

    def in_room(clip: Samples) -> Samples:
        wave = np.pad(clip / 1, (0, RATE // 2))
        wave = reverberate(wave, random.uniform(0.3, 0.6), random.uniform(0, 10), random)
        return to_samples(wave + random.normal(0, wave.std() / 100, len(wave)), peak=8000)

    clips = write_sayings(cache_folder() / "unheard", LAMP, UNHEARD_VOICES, 30)
    heard = trials(rom, {clip.path: read(clip.path) for clip in clips}, in_room)
    swapped = Share.of(
        bool({*trial.answers} & {*LAMP[:2]} - {trial.word})
        for trial in heard
        if trial.word in LAMP[:2]
    )
    false = metrics.false_words(trials(rom, sounds(corpus / "reading" / "dev"), labelled=False))
    print(f"the lamp: obeyed {metrics.accepted(heard)}, swapped {swapped}, {false}")


def main() -> None:
    parts = {"fifteen": fifteen, "phrases": phrases, "family": family, "lamp": lamp}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--only", choices=parts, action="append")
    args = parser.parse_args()
    for name in args.only or parts:
        if name in ("family", "lamp"):
            parts[name](args.corpus)
        elif UNHEARD_BASE.exists():
            parts[name](args.corpus, load_base(UNHEARD_BASE))
        else:
            raise StapesError(f"{UNHEARD_BASE} is missing: run invoke networks")


if __name__ == "__main__":
    main()
