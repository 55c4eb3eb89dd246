"""Measures real people's coffee orders, in noise and under several budgets, beside PocketSphinx."""

import json
import time
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from scipy.ndimage import uniform_filter1d

from benchmarks import grammars, peers
from benchmarks.sounds import sounds
from benchmarks.tables import rows, save
from stapes.chip import Event
from stapes.chip.pc import PcChip
from stapes.grammar import read_grammar
from stapes.report.metrics import Share
from stapes.rom import Rom
from stapes.rom.model import BUDGETS, RSC164, Budget, Model
from stapes.sound.files import RATE, Samples
from stapes.sound.living_room import whole

_LOUDEST_SAMPLES = 2048  # 128 ms
_MARGIN_SAMPLES = 2 * RATE
_NOISE_DB, _TALK_DB, _TALKERS = (24, 18, 12, 6), 24, 8
_PLOTTED_RAM = (384, 448, 512, 640, 1024)
_CONFIDENCE_BANDS = ((0.7, 0.85), (0.85, 0.95), (0.95, 1))

Order = tuple[dict, Samples]  # its slots, and its sound
Heard = tuple[dict, list[Event]]  # its slots, and the sentences that were accepted


def loudest(sound: np.ndarray) -> float:
    """The RMS of the loudest 128 ms."""
    return float(np.sqrt(uniform_filter1d(np.square(sound / 1), _LOUDEST_SAMPLES).max()))


def amid(
    clip: Samples,
    noises: Sequence[Samples],
    count: int,
    under_db: float,
    random: np.random.Generator,
) -> Samples:
    """Add `count` of the noises together, from 2 s before the clip to 2 s after it."""
    padded = np.pad(clip, _MARGIN_SAMPLES)
    noise = np.zeros(len(padded))
    for own in (noises[at] for at in random.choice(len(noises), count, replace=False)):
        stretch = own.take(random.integers(len(own)) + np.arange(len(padded)), mode="wrap")
        noise += stretch / max(stretch.std(), 1)
    gain = loudest(clip) / max(loudest(noise), 1e-3) / 10 ** (under_db / 20)
    return whole(padded + noise * gain)


def recorded(corpus: Path) -> list[Order]:
    folder = corpus / "orders" / "dev"
    labels = json.loads((folder / "labels.json").read_bytes())
    return [(labels[path.name], clip) for path, clip in sounds(folder).items()]


def heard(model: Model, orders: Iterable[Order]) -> list[Heard]:
    chip = PcChip(Rom("orders", model))
    return [(slots, [e for e in chip.listen([clip]) if e.word]) for slots, clip in orders]


def right_and_wrong(results: Sequence[Heard]) -> tuple[Share, Share]:
    """The share of orders that gave just their slots, and the share that gave any others."""
    given = [(slots, [event.slots for event in events]) for slots, events in results]
    return (
        Share.of(own == [slots] for slots, own in given),
        Share.of(any(one != slots for one in own) for slots, own in given),
    )


def _conditions(corpus: Path, orders: Sequence[Order]) -> dict[str, list[Order]]:
    noise, talk = ([*sounds(corpus / part / "dev").values()] for part in ("noise", "reading"))
    mixes = {f"noise at {under} dB": (noise, 1, under) for under in _NOISE_DB}
    mixes[f"eight talkers at {_TALK_DB} dB"] = talk, _TALKERS, _TALK_DB
    random = np.random.default_rng(0)
    return {"as recorded": [*orders]} | {
        name: [(slots, amid(clip, *mix, random)) for slots, clip in orders]
        for name, mix in mixes.items()
    }


def _calibration(results: Iterable[Heard]) -> str:
    given = [
        (confidence, (event.slots or {})[name] == slots.get(name))
        for slots, events in results
        for event in events
        for name, confidence in (event.confidences or {}).items()
    ]
    bands = {
        f"{low:.0%} to {high:.0%}": Share.of(right for own, right in given if low <= own < high)
        for low, high in _CONFIDENCE_BANDS
    }
    return rows({name: [share.total, share] for name, share in bands.items()})


def _plot(curves: dict[str, dict[str, float]], sphinx: dict[str, float]) -> None:
    axes = (figure := Figure((7, 3.4), layout="constrained")).subplots()
    for name, curve in curves.items():
        (line,) = axes.plot([*curve], [100 * share for share in curve.values()], "o-", label=name)
        axes.axhline(100 * sphinx[name], color=line.get_color(), linestyle=":")
    axes.set(xlabel="budget; the dotted lines are PocketSphinx", ylabel="orders wholly right, %")
    axes.legend()
    save(figure, "budgets.svg")


def figures(corpus: Path) -> dict[str, object]:
    path, models, seconds = corpus / "orders" / "coffee.jsgf", {}, []
    for name, budget in BUDGETS.items():
        began = time.process_time()
        models[name] = grammars.made(path, budget=budget, specialise=True)
        seconds.append(time.process_time() - began)
    grammar, conditions = read_grammar(path), _conditions(corpus, recorded(corpus))
    sphinx, table, results = peers.SphinxGrammar(grammar), {}, []
    for name, orders in conditions.items():
        ours = [heard(model, orders) for model in models.values()]
        theirs = [(grammar.parse(sphinx.hear(clip) or "?"), slots) for slots, clip in orders]
        table[name] = [share.rate for own in ours for share in right_and_wrong(own)]
        table[name] += [Share.of(given == slots for given, slots in theirs).rate]
        table[name] += [Share.of(given not in (None, slots) for given, slots in theirs).rate]
        results += ours[0]
    noisy = [name for name in conditions if name.startswith("noise")]
    table["the mean of the four noises"] = np.mean([table[name] for name in noisy], 0).tolist()

    budgets = {}
    for ram in _PLOTTED_RAM:
        draft = grammars.made(path, budget=Budget(RSC164.rom_bytes, ram))
        sizes = {"tokens": draft.tokens, "links": draft.links, "budget": draft.budget}
        budgets[f"64 KB\n{ram} B"] = replace(models[RSC164.name], **sizes)
    budgets["128 KB\n16 KB"] = models["pico"]
    curves = {
        name: {
            label: right_and_wrong(heard(model, conditions[name]))[0].rate
            for label, model in budgets.items()
        }
        for name in ("as recorded", "noise at 12 dB")
    }
    _plot(curves, {name: table[name][-2] for name in curves})
    return {
        "orders": rows(table),
        "count": len(conditions["as recorded"]),
        "roms": [Rom(name, model) for name, model in models.items()],
        "minutes": [own / 60 for own in seconds],
        "calibration": _calibration(results),
    }
