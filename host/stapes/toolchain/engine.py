"""Lists the modules and the stages that make up the engine."""

import ast
from pathlib import Path

from stapes.paths import FIRMWARE
from stapes.toolchain.source import joined_source, layout, syntax_tree

ENGINE = FIRMWARE / "engine"

# Every ROM has the acoustic modules, and then either the decoder or the modules for a story. The
# others are for a grammar, a wildcard and taught words.
ACOUSTIC_MODULES = ("driver", "filterbank", "front_end", "energy_gate", "tdnn")
DECODER_MODULES = ("parts", "near_speaker", "search", "decoder", "answers")
CORE_MODULES = (*ACOUSTIC_MODULES, *DECODER_MODULES)
STORY_MODULES = ("reader", "verdicts")
GRAMMAR_MODULES = ("sentences", "doubts", "slots")
WILDCARD_MODULES = ("wildcard",)
TEACHING_MODULES = ("dtw", "templates", "template_search", "matcher")
MODULES = (*CORE_MODULES, *GRAMMAR_MODULES, *WILDCARD_MODULES, *TEACHING_MODULES, *STORY_MODULES)
# Each module of assembler has a reference implementation in plain code, which a PC runs instead.
REFERENCES = {
    name: f"{name}_reference" for name in MODULES if (ENGINE / f"{name}_reference.py").exists()
}


def joined(*modules: str) -> str:
    """Return some of the engine's modules as one source text, without their imports."""
    return joined_source(*(f"engine.{module}" for module in modules))


def functions(module: str) -> list[str]:
    """Return the names of the functions in one of the engine's modules."""
    body = syntax_tree(f"engine.{module}").body
    return [node.name for node in body if isinstance(node, ast.FunctionDef)]


def _stages(of_story: bool) -> dict[int, str]:
    own = {function for module in STORY_MODULES for function in functions(module)}
    named = {name[2:].lower(): n for name, n in vars(layout).items() if name.startswith("S_")}
    return {n: name for name, n in named.items() if n and (name in own) == of_story}


# The name of each stage's function, by the stage's number. In a ROM that holds a story, each of the
# second group replaces the stage that has the same number in the first.
STAGES, STORY_STAGES = _stages(False), _stages(True)


def fingerprint() -> bytes:
    """Return a cache key for compiled code: the source of the engine and of the toolchain."""
    files = (file for folder in (ENGINE, Path(__file__).parent) for file in folder.glob("*.py"))
    return b"".join(map(Path.read_bytes, sorted(files)))
