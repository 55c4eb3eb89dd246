"""Pretrains the networks in a work folder, and replaces the shipped files if it is asked to."""

from collections.abc import Sequence
from pathlib import Path

from recipes.command import Options, run_recipe
from recipes.voices import require_voices
from stapes.acoustic.checkpoint import BASE, LARGE, NARROW
from stapes.paths import DATA

# The benchmarks measure typed words with this checkpoint, which has never heard `commands`.
UNHEARD_BASE = Path(__file__).parents[2] / "benchmarks" / "base-unheard.npz"
TEACH = DATA / "teach.rom"


def main(arguments: Sequence[str] | None = None) -> None:
    run_recipe("networks", _build, arguments)


def _build(options: Options) -> dict[Path, Path]:
    from recipes.networks import pipeline, settings  # which need PyTorch

    require_voices(settings.FULL.synthesis.voices)
    made = pipeline.run(options.stages, options.corpus, settings.FULL, options.device, options.jobs)
    return {
        made.base: BASE,
        made.large: LARGE,
        made.narrow: NARROW,
        made.unheard_base: UNHEARD_BASE,
        made.teach_rom: TEACH,
    }


if __name__ == "__main__":
    main()
