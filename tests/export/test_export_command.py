"""`stapes export` and `stapes try`: what they write, what they refuse, and whom they serve."""

import http.client
import os
import threading
import zipfile
from pathlib import Path

import pytest
from scripts import RELEASED

from command_line import runner
from stapes.cli import try_page
from stapes.errors import StapesError
from stapes.export import folder
from stapes.export.server import PageServer
from stapes.paths import DATA


@pytest.fixture
def stapes(monkeypatch, capsys, tmp_path):
    return runner(monkeypatch, capsys, tmp_path)


def everything():
    return {path: path.is_file() and path.read_bytes() for path in Path().rglob("*")}


def test_an_export_replaces_an_earlier_one_and_leaves_other_files(stapes):
    assert "384 bytes" in stapes("export commands --c new/deep")
    Path("new/deep/main.c").write_text("mine")
    for path in Path("new/deep").glob("*.h"):  # as Git checks them out on Windows
        path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n"))
    stapes("export commands --web new/deep")
    assert "warning" not in stapes("export digits --c new/deep")
    assert "STAPES_SLOT_DIGITS" in Path("new/deep/stapes_rom.h").read_text()
    assert Path("new/deep/main.c").read_text() == "mine"


def test_an_edited_example_is_kept_while_the_rom_is_replaced(stapes):
    stapes("export commands --c out")
    Path("out/examples/stdin.c").write_text("mine")
    for _ in range(2):
        assert "examples/stdin.c, so it was kept" in stapes("export digits --c out")
    assert Path("out/examples/stdin.c").read_text() == "mine"
    assert "STAPES_SLOT_DIGITS" in Path("out/stapes_rom.h").read_text()


@pytest.mark.parametrize(
    ("line", "mine", "message"),
    [
        ("digits --c .", "CMakeLists.txt", "nothing was written: CMakeLists.txt"),
        ("digits --web .", "try.html", "nothing was written: try.html"),
        ("digits --c out", "out/stapes_rom.h", "nothing was written: stapes_rom.h"),
        ("digits --c out", f"out/{folder.RECORD}", "nothing was written: stapes_rom.h"),
        ("digits --c .", "examples", "examples is a file"),
        ("digits --c file/inside", "file", "file is a file"),
        ("digits --arduino old.zip", "old.zip", "is not an Arduino library from Stapes"),
        ("digits --arduino library", "other", "only a .zip"),
        ("digits --arduino out", "other", "is a folder"),
        ("mine.rom --c new", "mine.rom", "is not a Stapes ROM"),
    ],
)
def test_what_would_lose_a_file_is_refused_and_nothing_changes(stapes, line, mine, message):
    stapes("export commands --c out")
    Path(mine).write_text("mine")
    before = everything()
    assert message in stapes(f"export {line}", 1)
    assert everything() == before


@pytest.mark.parametrize("kind", ["--c out", "--arduino out.zip", "--web out"])
def test_a_damaged_rom_is_not_exported(stapes, kind):
    damaged = bytearray((DATA / "commands.rom").read_bytes())
    damaged[30_000] ^= 1
    Path("bad.rom").write_bytes(damaged)
    assert "is damaged" in stapes(f"export bad.rom {kind}", 1)
    assert list(everything()) == [Path("bad.rom")]


@pytest.mark.parametrize("into", ["out", "new/deep"])
def test_a_disk_that_fills_up_leaves_the_folder_as_it_was(stapes, monkeypatch, into):
    stapes("export commands --c out")
    before, write = everything(), folder.write_whole

    def until_full(path, content, private=False):
        if path.name == folder.RECORD:
            raise StapesError("no space left")
        write(path, content, private)

    monkeypatch.setattr(folder, "write_whole", until_full)
    assert "no space left" in stapes(f"export digits --c {into}", 1)
    assert everything() == before


def test_an_arduino_library_replaces_an_earlier_one_but_no_other_archive(stapes):
    for name in "commands", "digits":
        stapes(f"export {name} --arduino own.zip")
    with zipfile.ZipFile("own.zip") as own, zipfile.ZipFile("photos.zip", "w") as photos:
        assert b"STAPES_SLOT_DIGITS" in own.read("Stapes/src/stapes_rom.h")
        photos.writestr("cat.jpg", "cat")
    assert "left as it is" in stapes("export digits --arduino photos.zip", 1)


@pytest.mark.skipif(os.name == "nt", reason="needs Unix's permissions")
def test_passwords_are_written_privately_or_with_a_warning(stapes):
    Path("lock.rom").write_bytes((RELEASED / "password.rom").read_bytes())
    stapes("export lock.rom --c out")
    stapes("export lock.rom --arduino out.zip")
    assert [Path(own).stat().st_mode & 0o077 for own in ("out/stapes_rom.c", "out.zip")] == [0, 0]
    assert "holds passwords" in stapes("export lock.rom --web site")


def test_a_rom_with_no_words_gets_a_warning(stapes):
    assert "knows no words" in stapes("export teach --c out")


def test_try_opens_a_page_that_only_this_pc_can_get(stapes, monkeypatch):
    answers, opened = {}, threading.Event()
    monkeypatch.setattr(
        try_page.webbrowser, "open", lambda url: (answers.update(url=url), opened.set())
    )

    def serve(server):
        assert opened.wait(60) and answers["url"] == server.url
        assert server.server_address[0] == "127.0.0.1"
        requests = [(own, "localhost") for own in ("/?a", "/stapes.js", "/../pyproject.toml")]
        for path, host in [*requests, ("/stapes-rom.bin", "other.test")]:
            connection = http.client.HTTPConnection(*server.server_address)
            connection.request("GET", path, headers={"Host": host})
            server.handle_request()
            with connection.getresponse() as response:
                answers[path] = response.status, response.headers.get_content_type()
                response.read()
        assert "Choose another" in stapes(f"try commands --tcp {server.server_address[1]}", 1)
        raise KeyboardInterrupt

    monkeypatch.setattr(PageServer, "serve_forever", serve)
    assert "stopped" in stapes("try commands", 130)
    assert (answers["/?a"], answers["/stapes.js"]) == ((200, "text/html"), (200, "text/javascript"))
    assert (answers["/../pyproject.toml"][0], answers["/stapes-rom.bin"][0]) == (404, 403)
    assert "no TCP port" in stapes("try commands --tcp 70000", 1)
