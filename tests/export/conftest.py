import shutil
import subprocess
import threading
from contextlib import ExitStack

import numpy as np
import pytest
from exported import FAKE_DEVICE, SANITISED, C, needs
from playwright.sync_api import expect, sync_playwright

from benchmarks.libraries import QUIET
from stapes.export.server import PageServer
from stapes.export.web import PAGE
from stapes.sound.files import RATE, wav_bytes


@pytest.fixture(scope="session")
def objects(tmp_path_factory):
    """The library's fixed sources, compiled once with both sanitizers and every warning."""
    needs("gcc")
    folder = tmp_path_factory.mktemp("objects")
    subprocess.run(["gcc", *SANITISED, "-c", *C.glob("*.c")], cwd=folder, check=True)
    return sorted(folder.glob("*.o"))


ALLOWED = (FAKE_DEVICE, "--use-fake-ui-for-media-stream")


@pytest.fixture(scope="module")
def chromium():
    needs("chromium")
    expect.set_options(timeout=60_000)
    with sync_playwright() as playwright:
        yield playwright.chromium


@pytest.fixture
def visit(chromium, tmp_path):
    """Open a ROM's page. Afterwards, check that it had no error and contacted nobody else."""
    errors, requests, homes, methods = [], [], [], {"GET"}

    def open_page(files, sound=None, flags=ALLOWED, home=PAGE, answer=None, script=""):
        if sound is not None:
            (tmp_path / "sound.wav").write_bytes(wav_bytes(np.pad(sound, (RATE // 2, RATE))))
            flags = (*flags, f"--use-file-for-fake-audio-capture={tmp_path / 'sound.wav'}")
        server = stack.enter_context(PageServer(files, home, answer=answer))
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        stack.callback(server.shutdown)
        browser = chromium.launch(executable_path=shutil.which("chromium"), args=[*QUIET, *flags])
        stack.callback(browser.close)
        page = browser.new_page()
        page.add_init_script(script)
        page.on("pageerror", errors.append)
        page.on("request", lambda own: requests.append((own.method, own.url)))
        homes.append(server.url)
        methods.update(["POST"] * bool(answer))
        page.goto(server.url)
        return page

    with ExitStack() as stack:
        yield open_page
    assert errors == []
    assert all(method in methods and url.startswith(tuple(homes)) for method, url in requests)
