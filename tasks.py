"""Tasks for working on Stapes. Run them as `uv run invoke NAME`."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from invoke.context import Context
from invoke.exceptions import Exit
from invoke.tasks import task

_TOP = Path(__file__).parent
_OLDEST_PYTHON = "3.11"


def _python(*arguments: object) -> None:
    """Run a module with this interpreter, and stop if it fails."""
    command = [sys.executable, "-m", *map(str, arguments)]
    if status := subprocess.run(command, cwd=_TOP, check=False).returncode:
        raise Exit(code=status)


def _corpus() -> Path:
    folder = Path(os.environ.get("STAPES_CORPUS", "")).resolve()
    if not (folder / "commands" / "train").is_dir():
        raise Exit("This needs the corpus: set STAPES_CORPUS to its folder.")
    return folder


def _recipe(name: str, more_speech: str, work: str, jobs: int, install: bool) -> None:
    folders = {"--more-speech": more_speech, "--work": work}
    options = [f"{flag}={Path(folder).resolve()}" for flag, folder in folders.items() if folder]
    options += [f"--jobs={jobs}"] * bool(jobs) + ["--install"] * install
    _python(f"recipes.{name}.build", _corpus(), *options)


@task
def lint(_: Context) -> None:
    """Check all code with ruff, and the source with pyright."""
    _python("ruff", "check")
    _python("ruff", "format", "--check")
    _python("pyright", "--pythonpath", sys.executable)


@task(lint)
def test(_: Context) -> None:
    """Lint, and run the tests. Those that lack the corpus, an image or a tool skip."""
    _python("pytest", "-n", 2, "--dist", "loadgroup")


@task(iterable=["python"])
def installs(_: Context, python: list[str]) -> None:
    """Run the README's commands from the wheel: at the lower bounds, and under each --python."""
    runs = [("--lowest", _OLDEST_PYTHON), *((version,) for version in python)]
    with ThreadPoolExecutor(2) as threads:
        list(threads.map(lambda options: _python("tests.installs", *options), runs))


@task(
    help={
        "more_speech": "the folder that holds books, volunteers and untranscribed",
        "work": "the folder for the stages' results",
        "jobs": "how many cores to use",
        "install": "replace the shipped files with the results",
    }
)
def networks(
    _: Context, more_speech: str = "", work: str = "", jobs: int = 0, install: bool = False
) -> None:
    """Pretrain the networks, or resume. Needs what `roms` does, and the recipes group."""
    _recipe("networks", more_speech, work, jobs, install)


@task
def generator(
    _: Context, more_speech: str = "", work: str = "", jobs: int = 0, install: bool = False
) -> None:
    """Train the generator of speech, or resume. Needs the corpus and the recipes group."""
    _recipe("generator", more_speech, work, jobs, install)


@task
def g2p(_: Context) -> None:
    """Train the grapheme-to-phoneme model again. Needs PyTorch, from the recipes group."""
    _python("recipes.g2p")


@task
def roms(_: Context) -> None:
    """Train every shipped ROM again. Needs the corpus, espeak-ng, flite and the voices group."""
    _python("recipes.endings")
    _python("recipes.roms", _corpus())


@task
def reading(_: Context) -> None:
    """Train the reading coach's network again, from the base network. Needs the corpus."""
    _python("recipes.reading", _corpus())


@task(
    help={
        "books": "a clone of github.com/mahlberg-lab/corpora",
        "addresses": "a clone of github.com/stdlib-js/datasets-sotu",
    }
)
def english(_: Context, books: str, addresses: str) -> None:
    """Build dictation's general English model again. Needs the corpus."""
    _python("recipes.english", _corpus(), Path(books).resolve(), Path(addresses).resolve())


@task
def relink(_: Context) -> None:
    """Put today's engine into the shipped ROMs, with no training."""
    _python("recipes.relink")


@task
def libraries(_: Context) -> None:
    """Translate the engine to C again, and compile that to WebAssembly. Needs clang and lld."""
    _python("recipes.libraries.build")


@task
def speech(_: Context) -> None:
    """Synthesise the shipped speech and simulate the rooms again. Needs what `roms` does."""
    _python("recipes.speech", _corpus())
    _python("recipes.rooms")


@task
def architecture(_: Context) -> None:
    """Write docs/architecture.md from the engine's source."""
    _python("recipes.architecture")


@task
def cycles(_: Context) -> None:
    """Record the shipped ROMs' cycles, which the tests then hold them to."""
    _python("recipes.cycles")


@task(iterable=["only"])
def figures(_: Context, only: list[str]) -> None:
    """Run every benchmark, or --only some, and write docs/figures.md and its plots."""
    _python("benchmarks.page", _corpus(), *only)


@task
def soak(_: Context) -> None:
    """Listen for a day on the PC, and for ten minutes on an emulated board."""
    _python("benchmarks.soak", _corpus())
    _python("benchmarks.board_soak")
