import subprocess
import sys
import sysconfig

from stapes.paths import FIRMWARE


def test_the_firmware_passes_pyright_against_the_micropython_stubs():
    stubs = sysconfig.get_path("purelib")  # holds MicroPython's standard library as a typeshed
    options = ["-p", FIRMWARE, "--pythonpath", sys.executable, "--typeshedpath", stubs]
    result = subprocess.run(
        [sys.executable, "-m", "pyright", *options], capture_output=True, text=True
    )
    assert result.returncode == 0, result.stdout
