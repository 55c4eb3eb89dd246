"""Measures the `commands` ROM in word mode, and compares it with a DS-CNN and PocketSphinx."""

from collections.abc import Callable
from importlib import import_module
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from scipy.signal import resample_poly

from benchmarks import peers
from benchmarks.sounds import ROOM_LEAD, Mixer, sounds, word_span
from benchmarks.tables import rows, save, verdict
from stapes.chip.pc import PcChip
from stapes.report import metrics
from stapes.report.metrics import Share, Trial
from stapes.report.spotting import unsaid
from stapes.rom import Rom, load
from stapes.rom.model import STEP_SECONDS, Model
from stapes.sound.dataset import transcripts
from stapes.sound.files import RATE, Samples
from stapes.sound.living_room import whole
from stapes.toolchain.source import layout

Clips = dict[Path, Samples]

_OTHERS = {"arabic": "Arabic", "takes": "Mandarin and English", "others": "English"}


def trials(
    rom: Rom,
    clips: Clips,
    change: Callable[[Samples], Samples] = np.copy,
    labelled: bool = True,
    kind: type[PcChip] = PcChip,
) -> list[Trial]:
    """Play each clip to the ROM, after passing it through `change`.

    If the clips are `labelled`, each one's folder names the word that it holds.
    """
    chip = kind(rom)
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
    """Return a function that degrades a clip for each row of the accuracy table."""
    return {
        "plain": np.copy,
        "in noise at 10 dB": Mixer(noises).in_room,
        "20 dB quieter": lambda clip: whole(clip / 10),
        "clipped, 20 dB over full scale": lambda clip: whole(
            clip * (327670 / np.abs(clip / 1).max())
        ),
        "at 8 kHz": lambda clip: whole(resample_poly(resample_poly(clip / 1, 1, 2), 2, 1)),
    }


def delays_ms(rom: Rom, clips: Clips) -> list[float]:
    """Measure the delay from each accepted word's end to its answer.

    Each clip is followed by a second of silence.
    """
    return [
        1000 * (trial.surest.time - word_span(clips[trial.path]).stop / RATE)
        for trial in trials(rom, clips, lambda clip: np.pad(clip, (0, RATE), "edge"))
        if trial.accepted and trial.surest
    ]


def _multiply_adds(model: Model) -> int:
    """Count a second's multiply-adds in the filterbank, the TDNN and all the output units.

    The count assumes that no unit is skipped.
    """
    weights = sum(block.hidden.size + block.bottleneck.size for block in model.blocks)
    return 2 * layout.POLES * RATE + round((weights + model.unit_weights.size) / STEP_SECONDS)


def _plot(points: dict[str, tuple[int, float]]) -> None:
    axes = (figure := Figure((6, 3.2), layout="constrained")).subplots()
    for name, (ram, share) in points.items():
        axes.plot(ram, 100 * share, "o", markersize=9)
        text = f"{name}\n{share:.1%} in {ram:,} bytes"
        axes.annotate(text, (ram, 100 * share), (0, -30), textcoords="offset points", ha="center")
    axes.set(xscale="log", xlim=(30, 3e8), ylim=(84, 100), xlabel="RAM, bytes")
    axes.set(ylabel="15 words from strangers, closed-set, %")
    save(figure, "peers.svg")


def _beside_peers(corpus: Path, rom: Rom, clips: Clips, noises: Clips) -> dict[str, object]:
    cnn = import_module("benchmarks.ds_cnn").train(corpus)
    sphinx, said = peers.SphinxGrammar.of_words(rom.words), [path.parent.name for path in clips]
    table: dict[str, list[Share]] = {}
    for name, change in conditions(list(noises.values())).items():
        changed = {path: change(clip) for path, clip in clips.items()}
        heard = trials(rom, changed)
        cut = [own[ROOM_LEAD:-RATE] if len(own) > ROOM_LEAD else own for own in changed.values()]
        theirs = (
            Share.of(np.equal(best, said)) for best in (cnn.best(cut), [*map(sphinx.hear, cut)])
        )
        table[name] = [metrics.accepted(heard), metrics.closed_set(heard), *theirs]

    def against(column: int, peer: str) -> str:
        leads = {name: row[1].rate - row[column].rate for name, row in table.items()}
        worst = min(list(leads)[1:], key=leads.__getitem__)
        plain = f"On the plain clips, {verdict(leads['plain'], peer)}."
        return f"{plain} Of the other rows, its worst is *{worst}*: {verdict(leads[worst], peer)}."

    sphinx_rom, sphinx_ram = sphinx.footprint()
    rams = {"Stapes": rom.arena_bytes, "DS-CNN": cnn.activation_bytes, "PocketSphinx": sphinx_ram}
    _plot({n: (rams[n], share.rate) for n, share in zip(rams, table["plain"][1:], strict=True)})
    return {
        "accuracy": rows(table),
        "against_cnn": against(2, "the DS-CNN"),
        "against_sphinx": against(3, "PocketSphinx"),
        "cnn": cnn,
        "cnn_millions": cnn.multiply_adds / 1e6,
        "cnn_streaming_millions": cnn.multiply_adds / STEP_SECONDS / 1e6,
        "cnn_curve": ", ".join(f"{share:.1%}" for share in cnn.held_out),
        "millions": _multiply_adds(rom.model) / 1e6,
        "sphinx_rom": sphinx_rom,
        "sphinx_ram": sphinx_ram,
    }


def figures(corpus: Path) -> dict[str, object]:
    rom = load("commands")
    parts = ("commands", "reading", "noise", *_OTHERS)
    dev = {part: sounds(corpus / part / "dev") for part in parts}
    plain, rejections = trials(rom, dev["commands"]), {}
    for part, language in _OTHERS.items():
        others = trials(rom, dev[part], labelled=False)
        rejections[f"`{part}`, {len(others):,} clips of {language}"] = [
            metrics.rejected(others),
            metrics.curve(plain, others).accepted_when(0.9),
        ]
    long = trials(rom, dev["reading"] | dev["noise"], labelled=False)
    return {
        **_beside_peers(corpus, rom, dev["commands"], dev["noise"]),
        **peers.versions(),
        "rom": rom,
        "wrong": metrics.wrong_word(plain),
        "rejections": rows(rejections),
        "hours": sum(trial.seconds for trial in long) / 3600,
        "false": metrics.false_words(unsaid(long, transcripts(corpus / "reading" / "dev"))),
        "heard": metrics.false_words(long),
        "delays": np.percentile(delays_ms(rom, dev["commands"]), [50, 95, 99]),
    }
