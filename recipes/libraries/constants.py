"""Writes the firmware's constants as C headers and as a JavaScript module."""

import ast
import json
from collections.abc import Mapping

from recipes.libraries import lines
from recipes.libraries.expressions import c_name
from stapes.export.image import layout_id
from stapes.paths import FIRMWARE
from stapes.toolchain.source import abi, constants, layout, portable, protocol

NOTICE = "// Generated from the firmware's source by `invoke libraries`. Do not edit it."

_tuning, _sentence = portable("tuning"), portable("sentence")
_story, _coach = portable("story"), portable("coach")


def source_of(module: str) -> str:
    return FIRMWARE.joinpath(*module.split(".")).with_suffix(".py").read_text(encoding="utf-8")


def defines(source: str, values: Mapping[str, object]) -> list[str]:
    """Return a #define for each whole number that a module declares, with its comments."""
    comments, found = lines.Comments(source), []
    for node in ast.parse(source).body:
        match node:
            case ast.Assign([ast.Name(name)]) if type(value := values.get(name)) is int:
                text = f"#define {c_name(name)} {value if value >= 0 else f'({value})'}"
                found += [*comments.above(node), *comments.beside(node, [text])]
    return found[1:] if found[:1] == [""] else found


def _header(guard: str, about: str, body: list[str]) -> str:
    head = [NOTICE, "//", *lines.comment(about), "", f"#ifndef {guard}", f"#define {guard}", ""]
    return lines.text_of([*head, *body, "", "#endif"])


def _enum(name: str, prefix: str, members: Mapping[str, int]) -> list[str]:
    rows = [f"STAPES_{prefix}{member.upper()} = {value}," for member, value in members.items()]
    return ["typedef enum {", *lines.indented(rows), f"}} stapes_{name}_t;"]


def _events() -> dict[str, int]:
    names = (name for name in vars(abi) if name.startswith("EVENT_"))
    return {name.removeprefix("EVENT_"): getattr(abi, name) for name in names}


def _modes() -> dict[str, int]:
    return {mode: _tuning.arena_bytes(mode, 0, _tuning.STRICT)[0] for mode in _tuning.MODES}


def _strictness() -> dict[str, int]:
    """Return the sensitivity that each level of strictness stands for."""
    bytes_ = {own: _tuning.arena_bytes(_tuning.VERIFY, 0, own)[1] for own in _tuning.STRICTNESS}
    return {name: (byte ^ 0x80) - 0x80 for name, byte in bytes_.items()}


def public_h() -> str:
    numbers = {name: getattr(abi, name) for name in ("SAMPLE_RATE", "FRAME_SAMPLES", "BANDS")}
    numbers |= {"MAX_SENSITIVITY": abi.MAX_SENSITIVITY, "NO_WORD": abi.NO_WORD}
    numbers |= {"MAX_GAIN_STEPS": constants("conditioning").MAX_GAIN_STEPS}
    numbers |= {"SETTLE_SAMPLES": constants("microphone").SETTLE_SAMPLES}
    body = [f"#define STAPES_{name} {value}" for name, value in numbers.items()]
    body += ["", *_enum("event_kind", "EVENT_", _events())]
    body += ["", *_enum("mode", "MODE_", _modes())]
    body += ["", *_enum("strictness", "", _strictness())]
    body += ["", *_enum("verdict", "", {name: n for n, name in enumerate(_story.VERDICTS)})]
    return _header("STAPES_ABI_H", "The constants that stapes.h explains.", body)


def layout_h() -> str:
    body = [
        *defines(source_of("engine.abi"), vars(layout)),
        "",
        *defines(source_of("engine.layout"), vars(layout)),
        "",
        f"#define MAGIC {int.from_bytes(abi.MAGIC, 'little'):#x}u  // the first u32 of a ROM",
        f"#define LAYOUT_ID {layout_id():#x}u  // a checksum of all of the constants above",
        f"#define MEAN_SHIFT {constants('conditioning')._MEAN_SHIFT}  // for a DC offset",
        "// For each doubt, the percentage of such values that are right.",
        f"#define DOUBT_PERCENTAGES {', '.join(map(str, _sentence._CONFIDENCES))}",
    ]
    about = "The layout of a ROM and its arena. Only the library's own files include this."
    return _header("STAPES_LAYOUT_H", about, body)


def abi_js() -> str:
    values = {name: value for name, value in vars(abi).items() if type(value) is int}
    tables = {
        "MODES": _modes(),
        "STRICTNESS": _strictness(),
        "KINDS": {
            number: getattr(protocol, name)
            for name, number in _events().items()
            if name in ("WORD", "NO_MATCH", "TIMEOUT", *map(str.upper, _story.KINDS))
        },
        "VERDICTS": _story.VERDICTS,
        **{name: own for name, own in vars(_coach).items() if name.startswith("MOST_")},
        "WILDCARD": _sentence.WILDCARD,
        "JOINER": _sentence.JOINER,
        "DOUBT_PERCENTAGES": _sentence._CONFIDENCES,
    }
    body = [f"export const {name} = {json.dumps(own)};" for name, own in (values | tables).items()]
    return lines.text_of([NOTICE, "", *body])
