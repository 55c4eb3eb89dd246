import json

import pytest

from stapes.cli.main import main
from stapes.rom import save
from taught_roms import PASSWORD, TUNES, record, take, teachable


@pytest.fixture
def stapes(tmp_path, monkeypatch, capsys):
    """Runs a command in a folder where `teach` names the ROM that learns tunes."""
    monkeypatch.chdir(tmp_path)
    save(teachable().model, tmp_path / "teach")

    def run(*arguments, status=0):
        assert main(list(map(str, arguments))) == status
        run.out, run.err = capsys.readouterr()
        return (
            [json.loads(line) for line in run.out.splitlines()] if "--json" in arguments else None
        )

    return run


@pytest.fixture
def words(tmp_path):
    for name, tune in TUNES.items():
        for number in range(2):
            record(tmp_path / "words" / name / f"{number}.wav", take(tune, 8000 - 999 * number))
    return tmp_path / "words"


@pytest.fixture
def door(stapes, tmp_path):
    for name, tune in [("ana", PASSWORD), ("ben", "dc.b.ac")]:
        files = [record(tmp_path / name / f"{n}.wav", take(tune, 8000 - 999 * n)) for n in range(3)]
        stapes("enroll", name, *files, "-o", "door.rom")
        assert stapes.err == ""
    return "door.rom"
