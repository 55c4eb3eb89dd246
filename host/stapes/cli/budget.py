"""Run a ROM in the emulator, and show what fills its ROM and RAM and where its cycles go."""

import argparse

from stapes.board.overhead import PDM_CYCLES_PER_SECOND, USB_CLOCK_HZ
from stapes.cli.options import add_rom_argument
from stapes.cli.output import out, print_json, table
from stapes.report.budget import CLOCK_HZ, Measured, as_json, measure
from stapes.rom import load
from stapes.toolchain.source import abi

_BAR_WIDTH = 30


def configure(parser: argparse.ArgumentParser) -> None:
    add_rom_argument(parser)
    parser.add_argument("--json", action="store_true", help="print the figures as one JSON object")


def run(args: argparse.Namespace) -> int:
    measured = measure(load(args.rom))
    if args.json:
        print_json(as_json(measured))
    else:
        show(measured)
    return 0


def show(measured: Measured) -> None:
    """Print the ROM map, the RAM map and the cycles of each stage as bar charts."""
    budget = measured.budget
    out.print(f"{measured.rom} in the {budget.name} budget, emulated\n", style="bold")
    for name, used, limit, parts in [
        ("ROM", measured.rom_bytes, budget.rom_bytes, measured.rom_map),
        ("RAM", measured.ram_bytes, budget.ram_bytes, measured.ram_map),
    ]:
        _chart(f"{name}: {used:,} of {limit:,} bytes", parts, limit)
    out.print(f"Stack: {measured.stack_bytes} of {abi.STACK_LIMIT_BYTES} bytes. Heap: none.\n")
    cycles = measured.cycles_per_second
    busy = {stage: own for stage, own in measured.stage_cycles.items() if own}
    _chart(f"Cycles for a second of speech: {cycles:,}", busy, cycles)
    out.print(f"A second of a quiet room takes {measured.quiet_cycles_per_second:,}.")
    out.print(
        f"With MicroPython and a model of flash waits, the worst frame takes "
        f"{measured.worst_frame_load:.0%} of its time at {CLOCK_HZ // 10**6} MHz.\n"
        f"Set the clock no lower than {measured.advised_clock_hz // 10**6} MHz: listening needs "
        f"about {measured.lowest_clock_hz / 1e6:.0f}, and USB needs {USB_CLOCK_HZ // 10**6}.\n"
        f"With a PDM microphone, listening needs {PDM_CYCLES_PER_SECOND // 10**6} MHz more.\n"
    )
    out.print("Outside the budget, with your application, in bytes", style="bold")
    rows = table("", "", numbers=range(1, 2))
    for name, size in measured.outside.items():
        rows.add_row(f"  {name}", f"{size:,}")
    out.print(rows)


def _chart(title: str, parts: dict[str, int], whole: int) -> None:
    out.print(title, style="bold")
    rows = table("", "", "", numbers=range(1, 2))
    rows.columns[2].style = "cyan"
    block = "#" if out.options.ascii_only else "█"
    for name, size in parts.items():
        rows.add_row(f"  {name}", f"{size:,}", block * round(_BAR_WIDTH * size / whole))
    out.print(rows, "", sep="\n")
