"""Measures keyword spotting and the `computer` ROM, beside microWakeWord and PocketSphinx."""

from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from benchmarks import peers
from benchmarks.sounds import Mixer, joined, sounds, tight, word_span
from benchmarks.tables import rows, verdict
from recipes.roms import OTHERS
from stapes.chip import Event
from stapes.chip.pc import PcChip
from stapes.report.metrics import Share, Trial
from stapes.report.spotting import unsaid
from stapes.rom import Rom, load
from stapes.sound.dataset import transcripts
from stapes.sound.files import RATE, Samples
from stapes.toolchain.source import abi
from stapes.training.data.segments import FRAME
from stapes.training.sources import choose
from stapes.training.train import train
from stapes.vocabulary.lexicon import times_said

PHRASES = ("alexa", "computer", "jarvis")


@dataclass(frozen=True)
class Example:
    samples: Samples
    end: float  # of the keyword, in seconds


class Bench:
    """Holds the dev/ recordings that spotting is measured on."""

    def __init__(self, corpus: Path) -> None:
        self.commands = sounds(corpus / "commands" / "dev")
        self.phrases = sounds(corpus / "phrases" / "dev")
        self.reading = sounds(corpus / "reading" / "dev")
        self.noise = sounds(corpus / "noise" / "dev")
        self.said = transcripts(corpus / "reading" / "dev")

    def mixer(self) -> Mixer:
        """Make a new mixer, so that no measurement depends on those before it."""
        return Mixer(list(self.noise.values()), list(self.reading.values()))

    def examples(
        self, clips: dict[Path, Samples], word: str, noisy: bool, cut: bool = False
    ) -> list[Example]:
        """Set each clip of `word` in running speech. With `cut`, trim it to the word first."""
        found, mixer = [], self.mixer()
        for path, clip in clips.items():
            if path.parent.name == word:
                inset = tight(clip) if cut else clip
                sound = mixer.in_talk(inset)
                end = 3 + (len(inset) - 2 * FRAME if cut else word_span(clip).stop) / RATE
                found.append(
                    Example(mixer.noisy(sound, float(sound.std())) if noisy else sound, end)
                )
        return found

    def false_alarms(self, rom: Rom, sensitivity: int = 0) -> Counter[str]:
        """Count each keyword's false alarms in all of reading/dev and noise/dev.

        A keyword that the transcript holds is not a false alarm.
        """
        trials = (
            Trial(path, None, tuple(hear(rom, sound, sensitivity)), len(sound) / RATE)
            for path, sound in {**self.reading, **self.noise}.items()
        )
        return Counter(word for trial in unsaid(trials, self.said) for word in trial.answers)


def hear(rom: Rom, samples: Samples, sensitivity: int = 0) -> list[Event]:
    chip = PcChip(rom)
    chip.tune("spot", sensitivity)
    return list(chip.listen([samples]))


def hits(rom: Rom, example: Example, word: str, sensitivity: int = 0) -> list[float]:
    """Return the delay after the keyword's end of each detection within a second of it."""
    events = hear(rom, example.samples, sensitivity)
    return [
        e.time - example.end for e in events if e.word == word and -1 < e.time - example.end < 1
    ]


def _keyword(bench: Bench, rom: Rom, word: str, alarms: Counter[str]) -> list[object]:
    """Make a keyword's row. A wake word is measured in noise, and a command without."""
    is_phrase = word in PHRASES
    clips = bench.phrases if is_phrase else bench.commands
    found, cut = (
        [hits(rom, example, word) for example in bench.examples(clips, word, is_phrase, cut)]
        for cut in (False, True)
    )
    return [
        "10 dB" if is_phrase else "none",
        str(Share.of(not times for times in found)),
        Share.of(not times for times in cut),
        sum(len(times) > 1 for times in found),
        alarms[word],
        f"{np.percentile([1000 * times[0] for times in found if times], 95):.0f} ms",
    ]


def _beside_peers(bench: Bench, rom: Rom) -> dict[str, object]:
    """Compare miss rates, each at the most sensitive setting with at most one false alarm."""
    examples = {word: bench.examples(bench.phrases, word, noisy=True) for word in PHRASES}
    sensitivities: dict[str, int] = dict.fromkeys(PHRASES, -abi.MAX_SENSITIVITY)
    for level in range(-abi.MAX_SENSITIVITY, abi.MAX_SENSITIVITY + 1, 2):
        counts = bench.false_alarms(rom, level)
        sensitivities |= {word: level for word in PHRASES if counts[word] <= 1}
    ours = {
        w: Share.of(not hits(rom, s, w, sensitivities[w]) for s in examples[w]) for w in PHRASES
    }
    table: dict[str, list] = {"Stapes": [*ours.values(), rom.rom_bytes, rom.arena_bytes]}
    verdicts = []
    for peer in (peers.MicroWakeWord(), peers.PocketSphinx(PHRASES)):
        false = [
            (word, score)
            for path, sound in {**bench.reading, **bench.noise}.items()
            for word, _, score in peer.detect(sound)
            if not times_said(bench.said.get(path, ""), word)
        ]
        missed = {}
        for word in peer.words:
            bar = sorted([0, 0, *(score for found, score in false if found == word)])[-2]
            missed[word] = Share.of(
                not any(
                    w == word and abs(t - example.end) < 1 and s > bar
                    for w, t, s in peer.detect(example.samples)
                )
                for example in examples[word]
            )
        table[peer.name] = [*(missed.get(word, "") for word in PHRASES), *peer.footprint()]
        lead, word = min((share.rate - ours[word].rate, word) for word, share in missed.items())
        verdicts.append(f"{verdict(lead, peer.name)} on *{word}*")
    return {"peers": rows(table), "verdicts": verdicts, **peers.versions()}


def both_right(bench: Bench, rom: Rom, pause_s: float, cut: bool = True) -> dict[str, Share]:
    """Measure how often a wake word, a pause and a command give exactly those two words.

    Every third command clip is used.
    """
    mixer, random = bench.mixer(), np.random.default_rng(0)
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


def figures(corpus: Path) -> dict[str, object]:
    folders = [corpus / part / "train" for part in ("phrases", "noise", "commands", *OTHERS)]
    sources = choose(folders[:1], others=folders[2:], noise=folders[1:2])
    phrases = train(sources).model
    bench, commands, computer = Bench(corpus), load("commands"), load("computer")
    alarms, woken = bench.false_alarms(commands), bench.false_alarms(computer)
    keywords = {"computer": _keyword(bench, computer, "computer", woken)}
    keywords |= {word: _keyword(bench, commands, word, alarms) for word in ("stop", "happy")}
    both = {
        "the clips as recorded": both_right(bench, computer, 0, cut=False),
        "cut tight, half a second apart": both_right(bench, computer, 0.5),
        "cut tight, with no pause": both_right(bench, computer, 0),
    }
    events = hear(computer, np.concatenate(list(bench.reading.values())))
    mixer = bench.mixer()
    wakes = [clip for path, clip in bench.phrases.items() if path.parent.name == "computer"]
    return {
        "talk_obeyed": Share.of(len(hear(computer, mixer.in_talk(clip))) > 1 for clip in wakes),
        **_beside_peers(bench, Rom("phrases", phrases)),
        "keywords": rows(keywords),
        "alarms": alarms.total(),
        "both": rows({name: shares.values() for name, shares in both.items()}),
        "obeyed": sum(event.word != "computer" for event in events),
    }
