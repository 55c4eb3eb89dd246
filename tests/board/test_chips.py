"""The firmware's table of addresses, against the Pico SDK's own headers."""

import os
import re
from pathlib import Path

import pytest

from stapes.paths import FIRMWARE
from stapes.toolchain.source import constants

ROW = re.compile(r"^([A-Z_]+) = const\(.*\)  # (.*)$", re.MULTILINE)
TABLE = (FIRMWARE / "stapes" / "chips.py").read_text(encoding="utf-8")


def test_no_other_firmware_has_an_address():
    for path in (FIRMWARE / "stapes").glob("*.py"):
        text = path.read_text(encoding="utf-8").replace("_", "")
        assert path.stem == "chips" or not re.findall(r"0x(1[04]|[45]0)[0-9A-F]{6}\b", text), path


@pytest.mark.parametrize(("column", "chip"), [(0, "rp2040"), (1, "rp2350")])
def test_the_table_agrees_with_the_sdk(column, chip):
    if not (sdk := os.environ.get("PICO_SDK_PATH")):
        pytest.skip("needs a copy of the Pico SDK, 2.0 or later, in PICO_SDK_PATH")
    defined = {}
    for header in Path(sdk, "src", chip, "hardware_regs").rglob("*.h"):
        pattern = r"^#define (\w+) +(?:_u\()?(0x[0-9a-fA-F]+|[0-9]+)\b"
        found = re.findall(pattern, header.read_text(encoding="utf-8"), re.MULTILINE)
        defined |= {name: int(value, 0) for name, value in found}
    rows = ROW.findall(TABLE)
    assert len(rows) == TABLE.partition("# The ROM and its table")[0].count("= const(")
    for name, meaning in rows:
        ours = getattr(constants("chips"), name)
        ours = ours[column] if isinstance(ours, tuple) else ours
        if chip == "rp2040" and "QMI" in meaning:
            assert ours == 0 and "XIP_QMI_BASE" not in defined
        else:
            assert ours == eval(meaning, defined), name
