"""Sound flows one way through the source: a package imports only from those before it."""

import ast
from pathlib import Path

import pytest

from stapes.dictation.extra import PACKAGES
from stapes.paths import FIRMWARE, PACKAGE

ORDER = [
    *("errors", "paths", "storage", "progress", "names", "toolchain", "sound", "frontend", "rom"),
    *("vocabulary", "grammar", "forms", "acoustic", "generator"),
    *("training.data", "training.align", "training.finetune", "training.sources"),
    *("training.build", "training.train", "training.form"),
    *("chip", "board", "teaching", "export", "coaching", "report", "dictation"),
    *("cli", "testing", "__main__"),
]


def imports(path):
    """Every module that a file imports, inside functions too."""
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and not node.level:
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def layer(module):
    (found,) = (name for name in ORDER if f"{module}.".startswith(f"stapes.{name}."))
    return found


def modules(folder):
    for path in sorted(folder.rglob("*.py")):
        if any(imports(path)):
            yield ".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts), path


def test_no_module_imports_from_a_later_package():
    backwards = [
        f"{module} imports {other}"
        for module, path in modules(PACKAGE)
        for other in imports(path)
        if other.startswith("stapes.") and ORDER.index(layer(other)) > ORDER.index(layer(module))
    ]
    assert backwards == []


@pytest.mark.parametrize("part", ["data", "finetune"])
def test_the_numerical_parts_of_training_know_nothing_of_vocabularies(part):
    used = {other for _, path in modules(PACKAGE / "training" / part) for other in imports(path)}
    assert used and not [name for name in used if name.startswith(("stapes.vocab", "stapes.gram"))]


def test_what_users_install_needs_no_recipe_or_benchmark():
    used = {other.partition(".")[0] for _, path in modules(PACKAGE) for other in imports(path)}
    assert "numpy" in used and not used & {"recipes", "benchmarks", "tests"}


def test_only_dictation_needs_the_packages_of_its_extra():
    users = {
        layer(module)
        for module, path in modules(PACKAGE)
        if any(other.partition(".")[0] in PACKAGES for other in imports(path))
    }
    assert users == {"dictation"}


def test_the_firmware_imports_nothing_from_the_host():
    own = {Path(path).stem for path in (FIRMWARE / "stapes").glob("*.py")}
    used = {other for path in FIRMWARE.rglob("*.py") for other in imports(path)}
    from_stapes = {name.split(".")[1] for name in used if name.startswith("stapes.")}
    assert from_stapes and from_stapes <= own
