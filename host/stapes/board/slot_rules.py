"""Reads the conditions of a pin rule that acts on slots, such as {device=fan}{state=on}."""

import json
import re
from collections import defaultdict

from stapes.errors import StapesError
from stapes.grammar.tags import constant
from stapes.names import spelling
from stapes.rom import Rom
from stapes.rom.graph import Graph, Sums
from stapes.rom.symbols import slots_given
from stapes.toolchain.source import abi, layout
from stapes.vocabulary.text_files import hint

_CONDITION = re.compile(r"\s*\{\s*([^{}=\s]+)\s*=\s*([^{}]*?)\s*\}\s*")
_MOST_PATHS = 30_000  # past this, a slot has too many values to list, and any is let through


def conditions(text: str, rom: Rom) -> dict[str, object]:
    """Return the value that each named slot must have, as the recogniser will report it."""
    if not re.fullmatch(f"(?:{_CONDITION.pattern})+", text):
        raise StapesError(
            f"cannot read the slots in {text!r}: write a rule like {{state=on}}=GP15:set, or "
            "{device=fan}{state=on}=GP15:set"
        )
    if not rom.grammars:
        raise StapesError(f"{text} needs a slot, and the ROM has no grammar: name a word")
    if "form" in rom.symbols:
        raise StapesError(
            f"{text} needs a slot, and a form's values go to its page: name a sentence"
        )
    names = [name for name in rom.symbols["names"].split() if name[0] != "." and name[-1] != "+"]
    values, is_complete = _values(rom)
    wanted = {}
    for written_name, written in _CONDITION.findall(text):
        name = next((own for own in names if own.casefold() == written_name.casefold()), None)
        if name is None:
            problem = f'the grammar has no slot "{written_name}" that holds one value'
            raise StapesError(problem + hint(written_name, names))
        if name in wanted:
            raise StapesError(f"{text} names {name} twice: give each of its values a rule")
        value = json.loads(constant(written or '""'))
        alike = [own for own in values[name] if _same(own, value)]
        if is_complete and not alike:
            known = [own if isinstance(own, str) else json.dumps(own) for own in values[name]]
            raise StapesError(f'the slot {name} is never "{written}"{hint(written, known)}')
        wanted[name] = value if value in alike or not alike else alike[0]
    return wanted


def _same(own: object, written: object) -> bool:
    return own == written or spelling(str(own)) == spelling(str(written))


def _values(rom: Rom) -> tuple[dict[str, list[object]], bool]:
    """Return the values that each slot can have, and whether all of them were found."""
    fills = {sums for own in rom.model.sets if own.sentences for sums in _fills(own.graph)}
    values = defaultdict(list)
    for sums in sorted(fills):
        for name, value in slots_given(rom.symbols, sums).items():
            values[name].append(value)
    return values, () not in fills


def _fills(graph: Graph) -> set[Sums]:
    """The runs of sums that fill one slot. An empty run means that the search was given up."""
    found: set[Sums] = set()
    paths: list[tuple[int, Sums]] = [(0, ())]
    seen = {*paths}
    for at, pending in paths:
        if len(paths) > _MOST_PATHS:
            return found | {()}
        node = graph[at]
        for to, sums in {(None, node.sums), *((arc.to, arc.sums) for arc in node.arcs)}:
            run = pending
            for kind, operand in sums:
                run += ((kind, operand),)
                if kind == layout.SUM_GIVE and operand >> abi.KIND_BITS:
                    found.add(run)
                    run = ()
            if to is not None and (to, run) not in seen and len(run) <= 3 * abi.MAX_SLOTS:
                seen.add((to, run))
                paths.append((to, run))
    return found
