"""Installs the wheel as a user would, and runs the README's commands with it.

    python -m tests.installs [--lowest] PYTHON

PYTHON is a version or an interpreter's path, as uv takes it. Only ready-made wheels may be
installed, since users need no compiler. With --lowest, each dependency is at its lower bound.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
import tomllib
from pathlib import Path

from stapes.board.interpreter import is_downloaded
from stapes.board.parts import MODELS

CHECKOUT = Path(__file__).parent.parent
WORDS = ("yes", "no", "stop", "go")


def uv(*arguments):
    subprocess.run(["uv", "--quiet", *map(str, arguments)], check=True)


def install(folder, python, lowest):
    """The path of the `stapes` command in a new environment."""
    uv("build", "--wheel", "--out-dir", folder, CHECKOUT)
    uv("venv", "--python", python, folder / "env")
    wanted = [*folder.glob("*.whl")]
    if lowest:
        project = tomllib.loads((CHECKOUT / "pyproject.toml").read_text(encoding="utf-8"))
        wanted += ["--resolution", "lowest-direct", *project["project"]["dependencies"]]
    uv("pip", "install", "--python", folder / "env", "--only-binary", ":all:", *wanted)
    return folder / "env" / ("Scripts" if os.name == "nt" else "bin") / "stapes"


def recordings(folder, part, count):
    """Real speech if the corpus is at hand, and otherwise the sample project's synthetic speech."""
    corpus = os.environ.get("STAPES_CORPUS")
    source = Path(corpus, "commands", part) if corpus else CHECKOUT / "examples/ci/recordings"
    for word in WORDS:
        (folder / word).mkdir(parents=True)
        files = sorted((source / word).iterdir())
        for file in files[:: max(len(files) // count, 1)][:count]:
            shutil.copy(file, folder / word)
    return folder


def check(stapes, folder):
    def run(*arguments):
        command = [stapes, *map(str, arguments)]
        ran = subprocess.run(command, cwd=folder, capture_output=True, encoding="utf-8")
        if ran.returncode or "Warning" in ran.stderr or "Traceback" in ran.stderr:
            sys.exit(f"stapes {arguments[0]} failed ({ran.returncode}):\n{ran.stdout}{ran.stderr}")
        return ran.stdout

    def closed_set(rom, *options):
        rate = json.loads(run("eval", rom, unheard, "--json", *options))["closed_set"]
        assert rate >= 0.8, f"{rom} ranks the right word first in only {rate:.0%} of the clips"
        return f"{rom} {rate:.0%}"

    training, unheard = recordings(folder / "a", "train", 10), recordings(folder / "b", "dev", 20)
    assert "of 384 bytes" in run("demo")
    run("train", "--words", ",".join(WORDS), "--lessons", 100, "-o", "typed.rom")
    run("train", training, "--quick", "--lessons", 30, "-o", "recorded.rom")
    run("train", "--quick", "--grammar", CHECKOUT / "examples/timer/timer.jsgf", "-o", "timer.rom")
    cancel = run(
        "listen", "timer.rom", CHECKOUT / "examples/timer/recordings/cancel.opus", "--json"
    )
    assert json.loads(cancel)["slots"] == {"action": "cancel"}
    assert "4 of 60 taught words" in run("teach", training, "-o", "mine.rom")
    assert "384 bytes" in run("export", "mine.rom", "--arduino", "Stapes.zip")
    if is_downloaded(MODELS["pico"]):
        rule = "yes=15:set"
        run("flash", "typed.rom", "--board", "pico-inmp441", "--pin", rule, "--port", "emulator")
    rates = [closed_set("commands", "--report", "page.html")]
    return rates + [closed_set(rom) for rom in ("typed.rom", "recorded.rom")]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("python")
    parser.add_argument("--lowest", action="store_true")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        rates = check(install(Path(folder), args.python, args.lowest), Path(folder))
    bounds = ", at the lower bounds," * args.lowest
    print(f"The wheel works under {args.python}{bounds} with closed-set: {', '.join(rates)}")


if __name__ == "__main__":
    main()
