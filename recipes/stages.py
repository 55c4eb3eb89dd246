"""Runs a recipe as numbered stages, each of which is done once for each set of inputs.

A stage is a module-level function that fills a folder. Its *key* is a digest of its arguments and
of the source that it runs, and the key names the folder:

    stages = Stages(work)
    features = stages.run("2-features", extract, files=paths, depends_on={"front end": identity()})
    model = stages.run("3-train", train, features=features, batches=9000, device=Unkeyed("cpu"))

The second call runs `train(folder, features=features, batches=9000, device="cpu")`, unless
`work/3-train/KEY` is already complete. A stage that was interrupted is called again with the folder
as it left it, so it can resume from whatever it wrote there atomically. Nothing is ever deleted.
"""

import ast
import hashlib
import json
import sys
import time
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, fields, is_dataclass
from functools import cache
from pathlib import Path

from stapes.storage import locked, write_whole

_RECORD = "stage.json"  # It is written last, so it marks the folder as complete.
_KEY_DIGITS = 12


@dataclass(frozen=True)
class Output:
    """A completed stage. As an argument of a later stage, it stands for its key."""

    name: str
    key: str
    folder: Path

    def __truediv__(self, name: str) -> Path:
        return self.folder / name


@dataclass(frozen=True)
class Unkeyed:
    """Wraps an argument that is no part of the key, such as a number of processes."""

    value: object


class Stages:
    """The stages of one recipe, with their results in one work folder."""

    def __init__(self, work: Path, report: Callable[[str], object] = print) -> None:
        self._work, self._report = work.resolve(), report
        self.ran: list[str] = []  # the names of the stages that were not up to date

    def run(
        self,
        name: str,
        function: Callable[..., object],
        /,
        *,
        depends_on: Mapping[str, object] | None = None,
        **arguments: object,
    ) -> Output:
        """Call `function(folder, **arguments)`, unless it has been done with the same inputs.

        An argument may be anything that `digest` takes. `depends_on` names further inputs that
        the function finds by itself, such as the front end's identity or a data file.
        """
        keyed = {label: own for label, own in arguments.items() if not isinstance(own, Unkeyed)}
        inputs = {label: digest(own) for label, own in {**keyed, **(depends_on or {})}.items()}
        inputs["function"] = function.__qualname__
        inputs |= source_digests(function.__module__)
        key = digest(inputs)
        output = Output(name, key, self._work / name / key)
        output.folder.mkdir(parents=True, exist_ok=True)
        with locked(output.folder):
            if (output / _RECORD).exists():
                self._report(f"{name}: up to date")
                return output
            self._report(f"{name}: {_reason_to_run(output, inputs)}")
            started = time.monotonic()
            plain = {k: v.value if isinstance(v, Unkeyed) else v for k, v in arguments.items()}
            function(output.folder, **plain)
            seconds = round(time.monotonic() - started, 1)
            record = json.dumps({"inputs": inputs, "seconds": seconds}, indent=1)
            write_whole(output / _RECORD, record.encode())
        self.ran.append(name)
        self._report(f"{name}: done in {seconds} s")
        return output


def digest(value: object) -> str:
    """A short digest of plain values, dataclasses, files and earlier stages, nested in any way.

    A `Path` must be a file. It stands for its name and its content, so it may be moved to another
    folder. The order of a mapping counts, because it may decide the order of random draws.
    """
    return hashlib.sha256(json.dumps(value, default=_encoded).encode()).hexdigest()[:_KEY_DIGITS]


def _encoded(value: object) -> object:
    if isinstance(value, Output):
        return value.key
    if isinstance(value, Path):
        with value.open("rb") as file:
            return value.name, hashlib.file_digest(file, "sha256").hexdigest()
    if isinstance(value, bytes):
        return hashlib.sha256(value).hexdigest()
    if is_dataclass(value):
        return {field.name: getattr(value, field.name) for field in fields(value)}
    raise TypeError(f"a stage cannot be keyed on a {type(value).__name__}")


def source_digests(module: str) -> dict[str, str]:
    """A digest of this module, and of each that it imports from Stapes or from its own package.

    Imports are followed to any depth. Comments, docstrings and layout do not count, so that
    rewording an explanation does not cost a training.
    """
    found: dict[str, str] = {}
    packages, waiting = {"stapes", module.partition(".")[0]}, [module]
    while waiting:
        name = waiting.pop()
        if name not in found and name.partition(".")[0] in packages and (path := _file_of(name)):
            found[name], imported = _parsed(path.read_bytes())
            waiting += imported
    return dict(sorted(found.items()))


def _file_of(module: str) -> Path | None:
    """The module's source, or None if the name is that of something inside a module."""
    top, *rest = module.split(".")
    file = Path(sys.modules[top].__file__ or "")
    if file.name != "__init__.py":
        return None if rest else file
    place = file.parent.joinpath(*rest)
    return next(filter(Path.is_file, (place / "__init__.py", place.with_suffix(".py"))), None)


@cache
def _parsed(source: bytes) -> tuple[str, list[str]]:
    """The digest of a module's code, and every name that it imports."""
    tree = ast.parse(source)
    for node in ast.walk(tree):
        if isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef):
            node.body = node.body[ast.get_docstring(node) is not None :]
    return digest(ast.unparse(tree)), list(_imports(tree))


def _imports(tree: ast.Module) -> Iterator[str]:
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.module:
            yield node.module
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def _reason_to_run(output: Output, inputs: Mapping[str, str]) -> str:
    """Say which inputs differ from those of the stage's latest completed run."""
    if any(output.folder.iterdir()):
        return "resuming"
    records = list(output.folder.parent.glob(f"*/{_RECORD}"))
    if not records:
        return "running"
    before = json.loads(max(records, key=lambda path: path.stat().st_mtime).read_bytes())["inputs"]
    changed = [label for label in {**before, **inputs} if before.get(label) != inputs.get(label)]
    return f"running again, because these changed: {', '.join(changed)}"
