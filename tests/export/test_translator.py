"""The generated files are current, and the translator refuses what C would do differently."""

import ast
import ctypes
import textwrap

import pytest
from exported import C, needs, output

from recipes.libraries import build, lines, webassembly
from recipes.libraries.expressions import UntranslatableError
from recipes.libraries.functions import Function
from stapes.paths import LIBRARIES


def translated(body):
    source = f"def stage(arena, rom, value):\n{textwrap.indent(body, '    ')}\n"
    function = Function(ast.parse(source).body[0], {"_K": 3}, (), lines.Comments(source))
    return lines.text_of(function.definition(""))


def test_the_generated_c_and_javascript_are_those_of_the_source():
    stale = [path.name for path, text in build.texts().items() if path.read_text("utf-8") != text]
    assert not stale, "run invoke libraries"


def test_the_webassembly_was_built_from_todays_c():
    assert webassembly.MODULE.read_bytes().endswith(webassembly.stamp()), "run invoke libraries"


def test_the_libraries_are_ascii_where_a_compiler_reads_them():
    sources = [path for path in LIBRARIES.rglob("*") if path.suffix in (".c", ".h", ".ino")]
    assert sources and [path.name for path in sources if not path.read_bytes().isascii()] == []


@pytest.mark.parametrize(
    "body",
    [
        "return value & 6 == 2",
        "return value + 1 << 2 | value >> 1 & 3 ^ 5",
        "return 7 - (value - _K) - -value * (2 + value)",
        "return 1 if -2 < value <= 3 and not value & 1 else 2 if value else 3",
        "a, b, c = 1, 2, 3\na, b, c = value, a, b\nreturn 100 * a + 10 * b + c",
        "n = 0\nfor i in range(value):\n    value -= 1\n    n += 1\nreturn n",
        "n = 0\nfor i in range(9, value, -2):\n    n += i\ni = 5\nreturn n + i",
        "n = last = 0\nfor i in range(4):\n    if i:\n        n += last\n    last = i\nreturn n",
        "return ((value & 0xFFFFFFFF) >> 28) - 20 >> 1",
        "return (value & 0xFFFFFFFF) > 5",
        "return min(value, 2, _K) + max(value, 0) + abs(value)",
    ],
)
def test_c_computes_what_python_does(body, tmp_path):
    needs("gcc")
    (tmp_path / "one.c").write_text(f'#include "stapes_engine.h"\n#define K 3\n{translated(body)}')
    options = ["-Wall", "-Wextra", "-Werror", "-shared", "-fPIC", f"-I{C}"]
    output(["gcc", *options, tmp_path / "one.c", "-o", tmp_path / "one.so"])
    names = {"_K": 3}
    exec(f"def stage(value):\n{textwrap.indent(body, '    ')}", names)
    stage = ctypes.CDLL(str(tmp_path / "one.so")).stage
    assert [stage(None, None, n) for n in range(-9, 9)] == [*map(names["stage"], range(-9, 9))]


@pytest.mark.parametrize(
    ("body", "why"),
    [
        ("return value // 2", "no translation"),
        ("return value or 3", "one of its operands"),
        ("for i in range(value):\n    value = 1\nreturn i", "read after the loop"),
        ("for i in range(4):\n    i += 1\nreturn 0", "its own counter"),
        ("a, b = 1, 2\na, b = b, a\nreturn a", "swaps"),
        ("at = arena + 1\nat = rom + 1\nreturn 0", "type"),
        ("return ptr8(value)[0]", "address"),
        ("return arena + 1", "address"),
        ("return unknown", "not been assigned"),
    ],
)
def test_what_c_would_do_differently_is_refused(body, why):
    with pytest.raises(UntranslatableError, match=why):
        translated(body)
