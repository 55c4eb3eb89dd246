"""A stage runs once for each set of inputs."""

import importlib
import sys

import pytest

from recipes.stages import Stages, Unkeyed, digest


def write(folder, text, times=1):
    (folder / "out").write_text(text * times)


def shout(folder, earlier):
    (folder / "out").write_text((earlier / "out").read_text().upper())


def copy(folder, file):
    (folder / "out").write_text(file.read_text())


def test_a_changed_argument_reruns_its_stage_and_those_after_it(tmp_path):
    def run(first, other):
        stages = Stages(tmp_path, said.append)
        last = stages.run("2", shout, earlier=stages.run("1", write, text=first))
        stages.run("3", write, text=other)
        return stages.ran, (last / "out").read_text()

    said = []
    assert run("a", "x") == (["1", "2", "3"], "A")
    assert run("a", "x") == ([], "A")
    assert run("b", "x") == (["1", "2"], "B")
    assert "2: running again, because these changed: earlier" in said
    assert run("a", "y") == (["3"], "A")


def test_a_file_counts_by_its_content_and_may_be_moved(tmp_path):
    stages, file = Stages(tmp_path / "work"), tmp_path / "in.txt"
    file.write_text("one")
    first = stages.run("1", copy, file=file)
    (tmp_path / "moved").mkdir()
    file = file.rename(tmp_path / "moved" / "in.txt")
    assert stages.run("1", copy, file=file) == first
    file.write_text("two")
    assert (stages.run("1", copy, file=file) / "out").read_text() == "two"


def test_a_dependency_is_in_the_key_and_an_unkeyed_argument_is_not(tmp_path):
    stages = Stages(tmp_path)
    first = stages.run("1", write, text="a", times=Unkeyed(2), depends_on={"version": 1})
    assert (first / "out").read_text() == "aa"
    assert stages.run("1", write, text="a", times=Unkeyed(3), depends_on={"version": 1}) == first
    assert stages.run("1", write, text="a", times=Unkeyed(2), depends_on={"version": 2}) != first


def test_an_interrupted_stage_is_called_again_with_what_it_left(tmp_path):
    def twice(folder):
        if not (folder / "begun").exists():
            (folder / "begun").touch()
            raise KeyboardInterrupt

    stages = Stages(tmp_path)
    with pytest.raises(KeyboardInterrupt):
        stages.run("1", twice)
    stages.run("1", twice)
    assert stages.ran == ["1"]


def test_code_that_a_stage_imports_is_in_its_key_and_comments_are_not(tmp_path, monkeypatch):
    (package := tmp_path / "a_recipe").mkdir()
    (package / "__init__.py").touch()
    (package / "stage.py").write_text("from a_recipe.used import RATE\ndef run(folder): pass\n")
    (package / "used.py").write_text("RATE = 1\n")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    stages, run = Stages(tmp_path / "work"), importlib.import_module("a_recipe.stage").run
    first = stages.run("1", run)
    (package / "unused.py").write_text("RATE = 3\n")
    (package / "used.py").write_text('"""A docstring."""\n\nRATE = 1  # a comment\n')
    assert stages.run("1", run) == first
    (package / "used.py").write_text("RATE = 2\n")
    assert stages.run("1", run) != first


def test_a_value_with_no_stable_form_is_refused():
    with pytest.raises(TypeError, match="cannot be keyed on a set"):
        digest({"a", "b"})
