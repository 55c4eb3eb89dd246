import subprocess

import pytest
from exported import SANITISED, C, needs


@pytest.fixture(scope="session")
def objects(tmp_path_factory):
    """The library's fixed sources, compiled once with both sanitizers and every warning."""
    needs("gcc")
    folder = tmp_path_factory.mktemp("objects")
    subprocess.run(["gcc", *SANITISED, "-c", *C.glob("*.c")], cwd=folder, check=True)
    return sorted(folder.glob("*.o"))
