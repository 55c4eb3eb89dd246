"""Measures a ROM of the fifteen commands in word mode: `python -m benchmarks.commands CORPUS`."""

import argparse
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
from scipy.signal import resample_poly

from benchmarks.sounds import Mixer, sounds, whole, word_span
from stapes.chip.pc import PcChip
from stapes.report import metrics
from stapes.report.budget import measure
from stapes.report.metrics import Trial
from stapes.report.spotting import unsaid
from stapes.rom import Rom, load
from stapes.sound.dataset import transcripts
from stapes.sound.files import RATE, Samples


def trials(
    rom: Rom,
    clips: dict[Path, Samples],
    change: Callable[[Samples], Samples] = np.copy,
    labelled: bool = True,
) -> list[Trial]:
    chip = PcChip(rom)
    return [
        Trial(
            path,
            path.parent.name if labelled else None,
            tuple(chip.listen([change(clip)])),
            len(clip) / RATE,
        )
        for path, clip in clips.items()
    ]


def conditions(noises: list[Samples]) -> dict[str, Callable[[Samples], Samples]]:
    return {
        "plain": np.copy,
        "in noise at 10 dB": Mixer(noises).in_room,
        "20 dB quieter": lambda clip: whole(clip / 10),
        "clipped, 20 dB over full scale": lambda clip: whole(
            clip * (327670 / np.abs(clip / 1).max())
        ),
        "at 8 kHz": lambda clip: whole(resample_poly(resample_poly(clip / 1, 1, 2), 2, 1)),
    }


def delays_ms(rom: Rom, clips: dict[Path, Samples]) -> list[float]:
    """From each accepted word's end to its answer, with a second of silence after the clip."""
    return [
        1000 * (trial.surest.time - word_span(clips[trial.path]).stop / RATE)
        for trial in trials(rom, clips, lambda clip: np.pad(clip, (0, RATE), "edge"))
        if trial.accepted and trial.surest
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("rom", nargs="?", default="commands")
    args = parser.parse_args()
    rom = load(args.rom)
    dev = {
        part: sounds(args.corpus / part / "dev")
        for part in ("commands", "others", "arabic", "takes", "reading", "noise")
    }
    results = {}
    for name, change in conditions(list(dev["noise"].values())).items():
        results[name] = heard = trials(rom, dev["commands"], change)
        print(f"{name}: closed-set {metrics.closed_set(heard)}, accepted {metrics.accepted(heard)}")
    once = metrics.Share.of(len(trial.events) == 1 for trial in results["plain"])
    print(f"plain clips that gave a wrong word: {metrics.wrong_word(results['plain'])}")
    print(f"plain clips with exactly one event: {once}")

    for part in ("arabic", "takes", "others"):
        others = trials(rom, dev[part], labelled=False)
        at_90 = metrics.curve(results["plain"], others).accepted_when(0.9)
        print(f"{part}: rejected {metrics.rejected(others)}; accepted when 90% is: {at_90:.1%}")

    started = time.process_time()
    long = {part: trials(rom, dev[part], labelled=False) for part in ("reading", "noise")}
    spent = time.process_time() - started
    seconds = sum(trial.seconds for heard in long.values() for trial in heard)
    for part, heard in {**long, "both": long["reading"] + long["noise"]}.items():
        false = metrics.false_words(heard)
        print(
            f"{part}: {false.count} words in {false.seconds / 3600:.2f} h, {false.rate:.1f} an hour"
        )
    said = transcripts(args.corpus / "reading" / "dev")
    wrong = metrics.false_words(unsaid(long["reading"] + long["noise"], said))
    print(f"of those, not in the transcript: {wrong.count}, {wrong.rate:.1f} an hour")
    print(f"speed: {seconds / spent:.0f} x real time")

    delays = delays_ms(rom, dev["commands"])
    print(
        "answer after the word ends, ms: median {:.0f}, 95% {:.0f}, 99% {:.0f}".format(
            *np.percentile(delays, [50, 95, 99])
        )
    )
    used = measure(rom)
    print(
        f"ROM {used.rom_bytes}, RAM {used.ram_bytes}, stack {used.stack_bytes}, "
        f"{used.cycles_per_second:,} cycles a second, worst frame {used.worst_frame_load:.2f}"
    )


if __name__ == "__main__":
    main()
