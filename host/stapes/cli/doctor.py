"""Listen to a board's microphone while you talk, and report anything that is wrong with it.

With --full, check the whole board too, and print a short report to paste into a bug report.
"""

import argparse
from dataclasses import asdict

from rich.text import Text

from stapes.board.doctor import SECONDS, Examination, diagnose, examine
from stapes.chip.wire.module import VoiceModule
from stapes.cli.output import err, out, print_json
from stapes.cli.ports import add_port_arguments, connection_from


def configure(parser: argparse.ArgumentParser) -> None:
    add_port_arguments(parser)
    parser.add_argument(
        "--full",
        action="store_true",
        help="also check the events, the load, the sample rate, lost sound and a flash write",
    )
    parser.add_argument("--json", action="store_true", help="print one JSON object")


def run(args: argparse.Namespace) -> int:
    with connection_from(args).module as module:
        part = module.info["microphone"].upper()
        err.print(
            f"Talk to the {part} microphone for {SECONDS} seconds, from where you will use it."
        )
        found = examine(module)
        if args.full:
            return _check_board(module, found, args.json)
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


def _check_board(module: VoiceModule, found: Examination, as_json: bool) -> int:
    from stapes.report.checkup import check_board  # slow to import

    err.print("Thank you. The other checks need no talking, and take about a minute.")
    checks = []
    for check in check_board(module, found):
        checks.append(check)
        if not as_json:
            verdict = {True: ("ok", "green"), False: ("FAILED", "bold red"), None: ("", "")}
            word, style = verdict[check.passed]
            out.print(Text.assemble(f"{check.name:<13}", (f"{word:<8}", style), check.text))
    if as_json:
        print_json({"checks": [asdict(check) for check in checks]})
    return 1 if any(check.passed is False for check in checks) else 0
