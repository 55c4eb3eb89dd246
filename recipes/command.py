"""The command line that the recipes for the networks and for the generator share."""

import argparse
import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from importlib.util import find_spec
from pathlib import Path

from recipes.corpus import Corpus
from recipes.stages import Stages
from stapes.errors import StapesError
from stapes.paths import cache_folder
from stapes.storage import write_whole


@dataclass(frozen=True)
class Options:
    stages: Stages
    corpus: Corpus
    device: str  # as PyTorch names it
    jobs: int


def run_recipe(
    name: str,
    build: Callable[[Options], Mapping[Path, Path]],
    arguments: Sequence[str] | None = None,
) -> None:
    """Run a recipe in a work folder, on a GPU if PyTorch finds one.

    `build` returns each file that it made, with the shipped file that --install replaces with it.
    """
    parser = argparse.ArgumentParser(description=f"Train the {name}, or resume.")
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--more-speech", type=Path, help="holds books, volunteers, untranscribed")
    parser.add_argument("--work", type=Path, default=cache_folder() / name)
    parser.add_argument("--jobs", type=int, default=os.cpu_count(), help="how many cores to use")
    parser.add_argument("--install", action="store_true", help="replace the shipped files")
    args = parser.parse_args(arguments)
    if args.jobs < 1:
        parser.error(f"--jobs is {args.jobs}, and must be 1 or more")
    if not find_spec("torch"):
        raise SystemExit("this recipe needs PyTorch: run it with `uv run --group recipes`")
    # The benchmarks import the recipes for their paths, and they need no PyTorch for that.
    import torch  # pyright: ignore[reportMissingImports]

    torch.set_num_threads(args.jobs)
    device = "cuda" if torch.cuda.is_available() else "cpu"
    stages = Stages(args.work, partial(print, flush=True))
    try:
        results = build(Options(stages, Corpus(args.corpus, args.more_speech), device, args.jobs))
    except StapesError as error:
        raise SystemExit(str(error)) from error
    except KeyboardInterrupt:
        raise SystemExit("Stopped. The same command resumes from here.") from None
    for made, shipped in results.items():
        if args.install:
            write_whole(shipped, made.read_bytes())
        print(f"{made} {'has replaced' if args.install else 'is ready to replace'} {shipped}")
    print("Now run `invoke roms`." if args.install else "Add --install to replace them.")
