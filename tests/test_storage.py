"""Writing files whole, and the cache of compiled code."""

import os
import subprocess
import sys

import pytest

from stapes.errors import StapesError
from stapes.storage import cached, locked, write_whole


@pytest.mark.parametrize(
    "damage",
    [lambda b: b"", lambda b: b[: len(b) // 2], lambda b: b"?" + b[1:], lambda b: b + b"?"],
)
def test_a_damaged_file_in_the_cache_is_made_again(tmp_path, monkeypatch, damage):
    monkeypatch.setenv("STAPES_CACHE", str(tmp_path))
    content = bytes(range(200))
    assert cached(".o", b"key", lambda: content) == content
    (path,) = tmp_path.glob("compiled/*.o")
    path.write_bytes(damage(path.read_bytes()))
    assert cached(".o", b"key", lambda: content) == content
    assert cached(".o", b"key", lambda: b"not asked for") == content


def test_a_write_that_fails_leaves_the_old_file_and_nothing_else(tmp_path, monkeypatch):
    def full(_):
        raise OSError(28, "No space left on device")

    (tmp_path / "a.rom").write_bytes(b"old")
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(StapesError, match=r"cannot write .*a\.rom: No space"):
        write_whole(tmp_path / "a.rom", b"new")
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == {"a.rom": b"old"}


@pytest.mark.skipif(os.name != "posix", reason="needs a named pipe")
def test_a_pipe_is_not_replaced_by_a_file(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with pytest.raises(StapesError, match="not an ordinary file"):
        write_whole(tmp_path / "pipe", b"new")
    assert (tmp_path / "pipe").is_fifo()


def test_a_lock_keeps_another_process_out_only_while_it_is_held(tmp_path):
    program = (
        "import sys, pathlib, stapes.storage as s\n"
        "s._LOCK_WAIT_SECONDS = 0\n"
        "with s.locked(pathlib.Path(sys.argv[1])): pass"
    )
    command = [sys.executable, "-c", program, str(tmp_path / "sub" / ".." / "a.rom")]
    with locked(tmp_path / "a.rom"):
        assert "still changing" in subprocess.run(command, capture_output=True, text=True).stderr
    assert subprocess.run(command).returncode == 0
