"""Measures taught words and passwords on the corpus's dev/ speakers.

Each speaker's first two takes are taught as a board would teach them, so a refused take is not
kept, and counts as an error. A password is three clips joined, and three utterances enroll it.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from sklearn.metrics import roc_curve

from benchmarks.sounds import Mixer, sounds, word_span
from benchmarks.tables import rows
from stapes.chip.base import tuning
from stapes.chip.cycles import CycleCounter
from stapes.chip.emulator import EmulatorChip
from stapes.chip.pc import PcChip
from stapes.report.budget import CLOCK_HZ, flash_waits
from stapes.report.metrics import Trial
from stapes.rom import Rom, load
from stapes.sound.dataset import scan
from stapes.sound.files import RATE, Samples, read
from stapes.teaching.passwords import Verdict, verify
from stapes.teaching.recordings import UTTERANCES
from stapes.teaching.roms import BLANK_ROM
from stapes.teaching.teacher import RomTeacher
from stapes.toolchain.source import abi, layout

SETS = ("arabic", "takes")
_TAUGHT_TAKES = 2
_PASSWORDS = 6  # for each speaker
_PASSWORD_WORDS = 3
_IMPOSTOR_TAKES = 2
_TIMED_WORDS = 8
_UNMET = ", words that training never met"

Voice = dict[str, list[Samples]]  # one speaker's takes of each word, in order


@dataclass
class Tally:
    """Collects true or false outcomes by name, in the order in which they were first counted."""

    counts: dict[str, list[bool]] = field(default_factory=lambda: defaultdict(list))

    def add(self, name: str, *outcomes: bool) -> None:
        self.counts[name] += outcomes

    def share(self, name: str) -> float:
        return float(np.mean(self.counts[name]))

    def cell(self, name: str) -> str:
        unmet = f" ({self.share(name + _UNMET):.1%})" if self.counts.get(name + _UNMET) else ""
        return f"{self.share(name):.1%}{unmet} of {len(self.counts[name]):,}"


def voices(corpus: Path, name: str) -> list[Voice]:
    """Read the takes of each dev/ speaker of one data set."""
    clips = sorted(scan(corpus / name / "dev").clips, key=lambda c: (len(c.path.name), c.path))
    speakers: dict[str | None, Voice] = {who: {} for who in sorted({str(c.speaker) for c in clips})}
    for clip in clips:
        speakers[clip.speaker].setdefault(f"{name}/{clip.word}", []).append(read(clip.path))
    return [dict(sorted(speakers[who].items())) for who in speakers]


def learn(
    rom: Rom, taught_takes: Mapping[str, Sequence[Samples]], password: bool = False
) -> tuple[Rom, list[tuple[str, str]]]:
    """Teach the takes, and return the ROM with the word and the reason of each refused take."""
    teacher, refused = RomTeacher(rom), []
    for word, takes in taught_takes.items():
        for samples in takes:
            take = teacher.hear(word, samples, password=password)
            if take.reason:
                refused.append((word, take.reason))
            else:
                teacher.keep(word, take, password=password)
    return teacher.rom, refused


def first_takes(voice: Voice) -> Voice:
    return {word: takes[:_TAUGHT_TAKES] for word, takes in voice.items()}


def trials(rom: Rom, voice: Voice, mixer: Mixer | None = None) -> Iterator[Trial]:
    """Play the takes that were not taught, with noise at 15 dB if there is a mixer."""
    chip = PcChip(rom)
    for word, takes in voice.items():
        for clip in takes[_TAUGHT_TAKES:]:
            sound = mixer.noisy(clip, float(clip.std()), 15) if mixer else clip
            yield Trial(Path(word), word, tuple(chip.listen([sound])), len(sound) / RATE)


def count_words(tally: Tally, rom: Rom, voice: Voice, met: set[str], mixer: Mixer | None) -> None:
    """Tally one speaker's results with all their words taught, and then with a random half.

    `met` holds the words that the network heard in training.
    """

    def add(name: str, outcomes: Iterable[tuple[str | None, bool]]) -> None:
        for word, outcome in outcomes:
            tally.add(name, outcome)
            tally.add(name + _UNMET, *[outcome] * (word not in met))

    full, refused = learn(rom, first_takes(voice))
    errors = [(word, False) for word, _ in refused]
    add("closed-set", [(one.word, one.nearest_is_right) for one in trials(full, voice)] + errors)
    if mixer:
        noisy = trials(full, voice, mixer)
        add(
            "closed-set with noise at 15 dB",
            [(one.word, one.nearest_is_right) for one in noisy] + errors,
        )
    tally.add("takes refused", *(n < len(refused) for n in range(_TAUGHT_TAKES * len(voice))))

    words = np.random.default_rng(0).permutation(list(voice)).tolist()[::2]
    chosen = first_takes({word: voice[word] for word in words})
    half, refused_of_half = learn(rom, chosen)
    played = list(trials(half, voice))
    own = [(one.word, one.accepted) for one in played if one.word in chosen]
    add("half taught: accepted", own + [(word, False) for word, _ in refused_of_half])
    others = [one for one in played if one.word not in chosen]
    add(
        "half taught: the rest rejected",
        [(t.word, not any(e.word for e in t.events)) for t in others],
    )


def count_passwords(
    tally: Tally, rom: Rom, people: Sequence[Voice], noises: Sequence[Samples], count: int
) -> float:
    """Tally `count` passwords for each person, one to a ROM, and return the equal error rate."""
    assert rom.model.teaching
    words = [word for word in people[0] if all(word in voice for voice in people)]
    random = np.random.default_rng(0)
    limits = {}
    for level in tuning.STRICTNESS:
        eased = np.uint8(tuning.arena_bytes(tuning.VERIFY, 0, level)[1]).view(np.int8)
        limits[level] = rom.model.teaching.verified - layout.SENSITIVITY_STEP * int(eased)

    def utterance(voice: Voice, password: Sequence[str], take: int) -> Samples:
        return np.concatenate([voice[word][take % len(voice[word])] for word in password])

    owners: list[Verdict] = []
    impostors: list[Verdict] = []
    for number, voice in [(n, voice) for n, voice in enumerate(people) for _ in range(count)]:
        drawn = random.permutation(words).tolist()
        password, spare = drawn[:_PASSWORD_WORDS], drawn[_PASSWORD_WORDS:]
        utterances = [utterance(voice, password, take) for take in range(UTTERANCES)]
        enrolled, refused = learn(rom, {"owner": utterances}, True)
        tally.add("utterances refused", *(n < len(refused) for n in range(UTTERANCES)))
        chip = PcChip(enrolled)
        later = range(UTTERANCES, min(len(voice[word]) for word in password))
        owners += [verify(chip, [utterance(voice, password, take)]) for take in later]
        owners += [Verdict(None, None, 0)] * len(refused)
        impostors += [
            verify(chip, [utterance(other, password, take)])
            for other in [*people[:number], *people[number + 1 :]]
            for take in later[:_IMPOSTOR_TAKES]
        ]
        noise = noises[int(random.integers(len(noises)))]
        changed = [[*password[:at], spare[at], *password[at + 1 :]] for at in range(len(password))]
        for name, tries in {
            "three other words": [utterance(voice, spare[at:][:3], at) for at in range(3)],
            "one word of three changed": [utterance(voice, other, UTTERANCES) for other in changed],
            "noise and silence": [noise[: 4 * RATE], np.zeros(2 * RATE, np.int16)],
        }.items():
            tally.add(f"{name} accepted", *(verify(chip, [one]).accepted for one in tries))
    for level, limit in limits.items():
        tally.add(f"{level}: impostors accepted", *(one.score >= limit for one in impostors))
        tally.add(f"{level}: owner refused", *(one.score < limit for one in owners))
    truth = [True] * len(owners) + [False] * len(impostors)
    accepts, hits, _ = roc_curve(truth, [one.score for one in owners + impostors])
    return float(np.interp(0, accepts + hits - 1, accepts))


def answer_seconds(rom: Rom, clips: Iterable[Samples]) -> list[float]:
    """Measure the delay from each word's end to its answer, from the emulator's cycle counts.

    Work on a frame cannot start until that on the frames before it has finished.
    """
    chip = EmulatorChip(rom)
    counter = CycleCounter(chip.core, rom.image)
    waits = []
    for clip in clips:
        end = word_span(clip).stop / RATE
        sound = np.pad(clip, (0, RATE + -len(clip) % abi.FRAME_SAMPLES), "edge")
        chip.reset()
        done = 0.0
        for number, frame in enumerate(sound.reshape(-1, abi.FRAME_SAMPLES), 1):
            answered = chip.feed(frame)
            work = (counter.take().total() + flash_waits(rom)) / CLOCK_HZ
            done = max(done, number * abi.FRAME_SAMPLES / RATE) + work
            if answered and done > end:
                waits.append(done - end)
                break
    return waits


def met_in_training(corpus: Path) -> set[str]:
    return {f"{name}/{word}" for name in SETS for word in scan(corpus / name / "train").words}


def _side_by_side(tallies: Sequence[Tally]) -> str:
    names = [name for name in tallies[0].counts if not name.endswith(_UNMET)]
    return rows({name: [tally.cell(name) for tally in tallies] for name in names})


def figures(corpus: Path) -> dict[str, object]:
    rom, met = load(BLANK_ROM), met_in_training(corpus)
    noises = list(sounds(corpus / "noise" / "dev").values())
    people = [voices(corpus, name) for name in SETS]
    words, passwords, equal_errors = [], [], []
    for group in people:
        words.append(Tally())
        mixer = Mixer(noises)
        for voice in group:
            count_words(words[-1], rom, voice, met, mixer)
        passwords.append(Tally())
        equal_errors.append(count_passwords(passwords[-1], rom, group, noises, _PASSWORDS))

    tally, waits = Tally(), []
    for first, second in zip(*people, strict=False):
        voice = first | second
        sixty, refused = learn(rom, first_takes(voice))
        tally.add("closed-set", *(one.nearest_is_right for one in trials(sixty, voice)))
        tally.add("closed-set", *[False] * len(refused))
        timed = [takes[-1] for takes in voice.values()][:: len(voice) // _TIMED_WORDS]
        waits = waits or answer_seconds(sixty, timed)
    return {
        "words": _side_by_side(words),
        "passwords": rows({"equal error rate": equal_errors}) + "\n" + _side_by_side(passwords),
        "sixty": tally.share("closed-set"),
        "waits": [1000 * np.median(waits), 1000 * max(waits), len(waits)],
    }
