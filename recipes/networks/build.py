"""Pretrains the networks in a work folder, and replaces the shipped files if it is asked to."""

import argparse
import os
from collections.abc import Sequence
from functools import partial
from importlib.util import find_spec
from pathlib import Path

from recipes.corpus import Corpus
from recipes.stages import Stages
from recipes.voices import require_voices
from stapes.acoustic.checkpoint import BASE
from stapes.errors import StapesError
from stapes.paths import DATA, cache_folder
from stapes.storage import write_whole

# The benchmarks measure typed words with this checkpoint, which has never heard `commands`.
UNHEARD_BASE = Path(__file__).parents[2] / "benchmarks" / "base-unheard.npz"
TEACH = DATA / "teach.rom"


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--more-speech", type=Path, help="holds books, volunteers, untranscribed")
    parser.add_argument("--work", type=Path, default=cache_folder() / "networks")
    parser.add_argument("--jobs", type=int, default=os.cpu_count(), help="how many cores to use")
    parser.add_argument("--install", action="store_true", help="replace the shipped files")
    options = parser.parse_args(arguments)
    if options.jobs < 1:
        parser.error(f"--jobs is {options.jobs}, and must be 1 or more")
    try:
        build(
            Corpus(options.corpus, options.more_speech), options.work, options.jobs, options.install
        )
    except StapesError as error:
        raise SystemExit(str(error)) from error
    except KeyboardInterrupt:
        raise SystemExit("Stopped. The same command resumes from here.") from None


def build(corpus: Corpus, work: Path, jobs: int, install: bool) -> None:
    """Run the full recipe, on a GPU if PyTorch finds one."""
    if not find_spec("torch"):
        raise StapesError("pretraining needs PyTorch: run it with `uv run --group recipes`")
    # The benchmarks import this module for its paths, and they need no PyTorch for that.
    import torch  # pyright: ignore[reportMissingImports]

    from recipes.networks import pipeline, settings

    require_voices(settings.FULL.synthesis.voices)
    torch.set_num_threads(jobs)
    device = "cuda" if torch.cuda.is_available() else "cpu"
    stages = Stages(work, partial(print, flush=True))
    results = pipeline.run(stages, corpus, settings.FULL, device, jobs)
    for made, shipped in (
        (results.base, BASE),
        (results.unheard_base, UNHEARD_BASE),
        (results.teach_rom, TEACH),
    ):
        if install:
            write_whole(shipped, made.read_bytes())
        print(f"{made} {'has replaced' if install else 'is ready to replace'} {shipped}")
    print("Now run `invoke roms`." if install else "Add --install to replace them.")


if __name__ == "__main__":
    main()
