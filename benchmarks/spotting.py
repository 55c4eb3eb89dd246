"""Measures keyword spotting and the `computer` ROM: `python -m benchmarks.spotting CORPUS`."""

import argparse
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from benchmarks import peers
from benchmarks.sounds import Mixer, joined, sounds, tight, word_span
from recipes.roms import OTHERS
from stapes.chip import Event
from stapes.chip.pc import PcChip
from stapes.cli.train import train_and_report
from stapes.engine.source import abi
from stapes.paths import cache_folder
from stapes.report.metrics import Share, Trial
from stapes.report.spotting import unsaid
from stapes.rom import Rom, load
from stapes.sound.dataset import transcripts
from stapes.sound.files import RATE, Samples
from stapes.training.sources import choose
from stapes.training.takes import FRAME
from stapes.vocabulary.lexicon import times_said

PHRASES = ("alexa", "computer", "jarvis")


@dataclass(frozen=True)
class Scene:
    samples: Samples
    end: float  # of the keyword, in seconds


class Bench:
    def __init__(self, corpus: Path) -> None:
        self.commands = sounds(corpus / "commands" / "dev")
        self.phrases = sounds(corpus / "phrases" / "dev")
        self.reading = sounds(corpus / "reading" / "dev")
        self.noise = sounds(corpus / "noise" / "dev")
        self.said = transcripts(corpus / "reading" / "dev")

    def mixer(self) -> Mixer:
        """A new one each time, so that no measurement depends on those before it."""
        return Mixer(list(self.noise.values()), list(self.reading.values()))

    def scenes(
        self, clips: dict[Path, Samples], word: str, noisy: bool, cut: bool = False
    ) -> list[Scene]:
        found, mixer = [], self.mixer()
        for path, clip in clips.items():
            if path.parent.name == word:
                inset = tight(clip) if cut else clip
                sound = mixer.in_talk(inset)
                end = 3 + (len(inset) - 2 * FRAME if cut else word_span(clip).stop) / RATE
                found.append(Scene(mixer.noisy(sound, float(sound.std())) if noisy else sound, end))
        return found

    def false_alarms(self, rom: Rom, sensitivity: int = 0) -> Counter[str]:
        """In all of reading/dev and noise/dev. A keyword that the transcript holds is none."""
        trials = (
            Trial(path, None, tuple(hear(rom, sound, sensitivity)), len(sound) / RATE)
            for path, sound in {**self.reading, **self.noise}.items()
        )
        return Counter(word for trial in unsaid(trials, self.said) for word in trial.answers)


def hear(rom: Rom, samples: Samples, sensitivity: int = 0) -> list[Event]:
    chip = PcChip(rom)
    chip.tune("spot", sensitivity)
    return list(chip.listen([samples]))


def hits(rom: Rom, scene: Scene, word: str, sensitivity: int = 0) -> list[float]:
    """How long after the keyword's end it was given, each time that it was."""
    events = hear(rom, scene.samples, sensitivity)
    return [e.time - scene.end for e in events if e.word == word and -1 < e.time - scene.end < 1]


def report(rom: Rom, word: str, scenes: list[Scene], alarms: Counter[str], how: str) -> None:
    found = [hits(rom, scene, word) for scene in scenes]
    delays = np.percentile([1000 * times[0] for times in found if times], [50, 95])
    print(
        f"{word}, {how}: missed {Share.of(not times for times in found)}, "
        f"twice {sum(len(times) > 1 for times in found)}, false alarms {alarms[word]}, "
        "delay median {:.0f} ms, 95% {:.0f} ms".format(*delays)
    )


def three_phrases(bench: Bench, rom: Rom, with_peers: bool) -> None:
    scenes = {word: bench.scenes(bench.phrases, word, noisy=True) for word in PHRASES}
    alarms = {0: bench.false_alarms(rom)}
    for word in PHRASES:
        report(rom, word, scenes[word], alarms[0], "in talk and noise")
        report(rom, word, bench.scenes(bench.phrases, word, True, cut=True), alarms[0], "cut tight")
    if not with_peers:
        return

    print("At the keenest setting that gives at most one false alarm:")
    keenest: dict[str, int] = dict.fromkeys(PHRASES, -abi.MAX_SENSITIVITY)
    for level in range(-abi.MAX_SENSITIVITY, abi.MAX_SENSITIVITY + 1, 2):
        counts = alarms.get(level) or bench.false_alarms(rom, level)
        keenest |= {word: level for word in PHRASES if counts[word] <= 1}
    for word, level in keenest.items():
        missed = Share.of(not hits(rom, scene, word, level) for scene in scenes[word])
        print(f"  Stapes, {word}: missed {missed}; ROM {len(rom.image):,}, RAM {rom.arena_bytes}")
    for peer in (peers.MicroWakeWord(), peers.PocketSphinx(PHRASES)):
        false = [
            (word, score)
            for path, sound in {**bench.reading, **bench.noise}.items()
            for word, _, score in peer.detect(sound)
            if not times_said(bench.said.get(path, ""), word)
        ]
        for word in peer.words:
            bar = sorted([0, 0, *(score for found, score in false if found == word)])[-2]
            missed = Share.of(
                not any(
                    w == word and abs(t - scene.end) < 1 and s > bar
                    for w, t, s in peer.detect(scene.samples)
                )
                for scene in scenes[word]
            )
            print(f"  {type(peer).__name__}, {word}: missed {missed}; {peer.footprint()}")


def short_words(bench: Bench) -> None:
    rom = load("commands")
    alarms = bench.false_alarms(rom)
    for word in ("stop", "happy"):
        report(rom, word, bench.scenes(bench.commands, word, noisy=False), alarms, "in talk")
        report(rom, word, bench.scenes(bench.commands, word, False, cut=True), alarms, "cut tight")
    print(f"false alarms of all fifteen: {dict(alarms)}")


def both_right(bench: Bench, pause_s: float, cut: bool = True) -> dict[str, Share]:
    """A wake word, a pause, and every third command clip."""
    rom, mixer, random = load("computer"), bench.mixer(), np.random.default_rng(0)
    trim = tight if cut else np.copy
    wakes = [trim(clip) for path, clip in bench.phrases.items() if path.parent.name == "computer"]
    right: dict[str, list[bool]] = {}
    for path, clip in list(bench.commands.items())[::3]:
        both = joined(wakes[random.integers(len(wakes))], pause_s, trim(clip))
        talk = mixer.in_talk(both)
        for place, sound in {
            "in quiet": np.pad(both, RATE),
            "in talk and noise": mixer.noisy(talk, float(talk.std())),
        }.items():
            heard = [event.word for event in hear(rom, sound)]
            right.setdefault(place, []).append(heard == ["computer", path.parent.name])
    return {place: Share.of(outcomes) for place, outcomes in right.items()}


def wake_and_command(bench: Bench) -> None:
    rom = load("computer")
    alarms = bench.false_alarms(rom)
    for cut, how in [(False, "as a wake word"), (True, "cut tight")]:
        report(rom, "computer", bench.scenes(bench.phrases, "computer", True, cut), alarms, how)
    for pause_s in (0, 0.5):
        for place, share in both_right(bench, pause_s).items():
            print(f"wake word, {pause_s} s pause, command, {place}: both right {share}")
    recorded = both_right(bench, 0, cut=False)["in talk and noise"]
    print(f"the clips as recorded, in talk and noise: both right {recorded}")
    events = hear(rom, np.concatenate(list(bench.reading.values())))
    print(f"commands obeyed in all reading/dev: {sum(e.word != 'computer' for e in events)}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--phrases", metavar="ROM", help="use this, in place of training one")
    parser.add_argument("--no-peers", action="store_true")
    args = parser.parse_args()
    if not args.phrases:
        args.phrases = cache_folder() / "phrases.rom"
        train = [args.corpus / part / "train" for part in ("phrases", "noise", "commands", *OTHERS)]
        train_and_report(choose(train[:1], others=train[2:], noise=train[1:2]), args.phrases)
    bench = Bench(args.corpus)
    short_words(bench)
    wake_and_command(bench)
    three_phrases(bench, load(args.phrases), not args.no_peers)


if __name__ == "__main__":
    main()
