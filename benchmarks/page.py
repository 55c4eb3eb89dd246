"""Runs the benchmarks, and writes docs/figures.md: `python -m benchmarks.page CORPUS [SECTION...]`.

Each section is a module with a function `figures(corpus)`, and a template in pages/ with a
placeholder for each figure.
"""

import argparse
import re
import traceback
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor, as_completed
from importlib import import_module
from multiprocessing import get_context
from pathlib import Path

from threadpoolctl import threadpool_limits

from benchmarks.tables import DOCS
from stapes.storage import write_whole

PAGE = DOCS / "figures.md"
SECTIONS = (
    *("commands", "living_room", "specialised", "typed", "teaching", "grammars", "orders"),
    *("templates", "coach", "forms", "spotting", "cycles", "board", "libraries", "speed"),
    *("dictation", "dictation_speed"),
)

# These sections measure time, so each runs alone when the others have finished.
_TIMED = ("speed", "dictation_speed")
# These take longest. They start first, so that no core waits idle for them at the end.
_LONG = ("dictation", "living_room", "specialised")


def template(name: str) -> str:
    return (Path(__file__).with_name("pages") / f"{name}.md").read_text(encoding="utf-8")


def measure(name: str, corpus: Path) -> str:
    """Return a section's text. Its figures may be tensors, which would not outlive the process."""
    with threadpool_limits(1):
        return template(name).format_map(import_module(f"benchmarks.{name}").figures(corpus))


def measure_apart(name: str, corpus: Path) -> str:
    """Each section has a pool of its own, because a process that dies breaks its whole pool."""
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(measure, name, corpus).result()


def with_section(page: str, section: str) -> str:
    """Return the page with one section written anew, and the rest as they were."""
    texts = [*re.split(r"^(?=## )", page, flags=re.M)[1:], section]
    found = {text.partition("\n")[0]: text.strip() for text in texts}
    headings = (template(name).partition("\n")[0] for name in SECTIONS)
    return (
        "\n\n".join([template("opening").strip(), *filter(None, map(found.get, headings))]) + "\n"
    )


def write(name: str, section: str) -> None:
    write_whole(PAGE, with_section(PAGE.read_text(encoding="utf-8"), section).encode())
    print(f"wrote {name}", flush=True)


def run(names: Sequence[str], corpus: Path, workers: int) -> list[str]:
    """Measure and write each section, and return those that failed.

    A failure does not stop the other sections, which may have been running for half an hour.
    """
    failed = []
    with ThreadPoolExecutor(workers) as threads:
        jobs = {threads.submit(measure_apart, name, corpus): name for name in names}
        for job in as_completed(jobs):
            if error := job.exception():
                traceback.print_exception(error)
                failed.append(jobs[job])
            else:
                write(jobs[job], job.result())
    return failed


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("sections", nargs="*", help=f"of {', '.join(SECTIONS)}; all by default")
    args = parser.parse_args()
    if unknown := set(args.sections) - set(SECTIONS):
        parser.error(f"there is no section {min(unknown)}: choose from {', '.join(SECTIONS)}")
    chosen = args.sections or SECTIONS
    untimed = [name for name in chosen if name not in _TIMED]
    untimed.sort(key=lambda name: name not in _LONG)
    failed = run(untimed, args.corpus, workers=2)
    failed += run([name for name in chosen if name in _TIMED], args.corpus, workers=1)
    if failed:
        raise SystemExit(f"These sections failed, and keep their old figures: {', '.join(failed)}.")


if __name__ == "__main__":
    main()
