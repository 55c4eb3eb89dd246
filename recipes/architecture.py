"""Generates docs/architecture.md, the reference of stages and arena bytes, from the engine."""

import ast
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from stapes.rom import load
from stapes.storage import write_whole
from stapes.toolchain.engine import (
    CORE_MODULES,
    ENGINE,
    GRAMMAR_MODULES,
    REFERENCES,
    STAGES,
    STORY_MODULES,
    STORY_STAGES,
    TEACHING_MODULES,
    WILDCARD_MODULES,
)
from stapes.toolchain.source import abi, layout, syntax_tree

PAGE = Path(__file__).parent.parent / "docs" / "architecture.md"

_COMMENT = re.compile(r"(?:(\S+) )?([ui]\d+|rest): (.*?)\.?")
_REGIONS = ("A_SCRATCH", "A_POLES", "A_HISTORY", "A_PATHS")


@dataclass(frozen=True)
class Field:
    """One field of the arena, as its constant's comment describes it."""

    name: str
    start: int
    size: int
    kind: str
    meaning: str
    use: str  # the comment that introduces its group of constants


def fields() -> Iterator[Field]:
    """Yield each A_ and Q_ constant. Its comment is on its own line, or directly above it.

    A comment that is followed by a blank line introduces the group of constants below.
    """
    for module in ("abi", "layout"):
        use, above = "", []
        for line in (ENGINE / f"{module}.py").read_text(encoding="utf-8").splitlines():
            if line.startswith("# "):
                above.append(line[2:])
                continue
            comment, above = " ".join(above), []
            if not line:
                use = comment or use
            elif line.startswith(("A_", "Q_")):
                if not (found := _COMMENT.fullmatch(line.partition("  # ")[2] or comment)):
                    raise ValueError(f"{module}.py does not give a type and a meaning for: {line}")
                name, (count, kind, meaning) = line.split()[0], found.groups()
                times = eval(count or "1", dict(vars(layout)))
                size = 0 if kind == "rest" else times * int(kind[1:]) // 8
                start = getattr(layout, name) + layout.A_PATHS * name.startswith("Q_")
                yield Field(name, start, size, f"{times} {kind}" if count else kind, meaning, use)


def whole_arena() -> list[Field]:
    """Return the fields that last from call to call and the larger regions, in order of offset."""
    common = (field for field in fields() if "story" not in field.use)
    found = [f for f in common if f.start < layout.A_SCRATCH or f.name in _REGIONS[:-1]]
    rom, at = load("commands"), layout.A_PATHS
    size = rom.linked.ram_map["paths"]
    meaning = "the tokens, each a u16 state, a u8 link and a u8 score; a grammar's links follow"
    found.append(Field("A_PATHS", at, size, f"{rom.model.tokens} u32", meaning, ""))
    for number, block in enumerate(rom.model.blocks[1:], 2):
        at, size = at + size, block.context_frames * block.frame_width
        found.append(
            Field("", at, size, f"{size} u8", f"block {number}'s earlier input frames", "")
        )
    return sorted(found, key=lambda field: field.start)


def _arena() -> str:
    lasting = whole_arena()
    uses: dict[str, list[Field]] = {}
    for field in fields():
        if field.name not in {own.name for own in lasting}:
            uses.setdefault(field.use, []).append(field)
    return "\n\n".join([_table(lasting), *(f"{use}\n\n{_table(own)}" for use, own in uses.items())])


def _table(listed: list[Field]) -> str:
    rows = ["| bytes | name | type | what it holds |", "|---|---|---|---|"]
    for field in listed:
        last = f" to {field.start + field.size - 1}" * (field.size > 1)
        name = field.name and f"`{field.name}`"
        rows.append(f"| {field.start}{last} | {name} | {field.kind} | {field.meaning} |")
    return "\n".join(rows)


def _stages(modules: tuple[str, ...]) -> str:
    """Return a table of the modules' stages, in the order of their numbers.

    A stage in assembler is described by the docstring of its reference implementation.
    """
    found = {}
    for module in modules:
        tree = syntax_tree(f"engine.{REFERENCES.get(module, module)}")
        functions = (node for node in tree.body if isinstance(node, ast.FunctionDef))
        found |= {function.name: (module, function) for function in functions}
    rows = ["| stage | what it does | stages that it can choose next |", "|---|---|---|"]
    stages = STAGES | STORY_STAGES if modules == STORY_MODULES else STAGES
    for name in filter(found.__contains__, stages.values()):
        module, function = found[name]
        named = set(re.findall(r"\bS_([A-Z_]+)", ast.unparse(function)))
        following = [stage for stage in stages.values() if stage.upper() in named]
        does = " ".join((ast.get_docstring(function) or "").split("\n\n")[0].split())
        link = f"[`{name}`](../firmware/engine/{module}.py)"
        rows.append(f"| {link} | {does} | {', '.join(following)} |")
    return "\n".join(rows)


def page() -> str:
    text = Path(__file__).with_suffix(".md").read_text(encoding="utf-8")
    return text.format(
        rate=abi.SAMPLE_RATE,
        chunk=layout.CHUNK_SAMPLES,
        chunks=layout.FRAME_CHUNKS,
        frames=layout.STEP_FRAMES,
        core=_stages(CORE_MODULES),
        grammar=_stages(GRAMMAR_MODULES + WILDCARD_MODULES),
        teaching=_stages(TEACHING_MODULES),
        story=_stages(STORY_MODULES),
        arena=_arena(),
    )


if __name__ == "__main__":
    write_whole(PAGE, page().encode())
