"""Listen to a board's microphone while you talk, and report anything that is wrong with it."""

import argparse
from dataclasses import asdict

from rich.text import Text

from stapes.board.doctor import SECONDS, diagnose, examine
from stapes.cli.output import err, out, print_json
from stapes.cli.ports import add_port_arguments, connection_from


def configure(parser: argparse.ArgumentParser) -> None:
    add_port_arguments(parser)
    parser.add_argument("--json", action="store_true", help="print one JSON object")


def run(args: argparse.Namespace) -> int:
    with connection_from(args).module as module:
        part = module.info["microphone"].upper()
        err.print(f"Talk to the {part} for {SECONDS} seconds, from where you will use it.")
        found = examine(module)
    findings = diagnose(found)
    speech, noise = found.speech_and_noise_dbfs()
    if args.json:
        measured = {"speech_dbfs": speech, "noise_dbfs": noise, "rate_hz": found.rate_hz}
        rounded = {name: round(value) for name, value in measured.items()}
        print_json(rounded | {"findings": [asdict(finding) for finding in findings]})
    else:
        out.print(
            f"Speech {speech:.0f} dBFS, noise {noise:.0f} dBFS, "
            f"{found.rate_hz:,.0f} samples a second."
        )
        for finding in findings:
            out.print(Text.assemble((finding.name, "bold red"), f": {finding.advice}."))
        if not findings:
            out.print(Text("The microphone is fit to use.", "green"))
    return 1 if findings else 0
