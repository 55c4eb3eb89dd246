"""The file systems that Stapes lays out, as littlefs's own code reads and changes them."""

import random

import pytest

from stapes.board.littlefs import blocks_of
from stapes.errors import StapesError

littlefs = pytest.importorskip("littlefs", reason="littlefs-python has no wheel for this Python")

BLOCK, COUNT, PAGE = 4096, 352, 256


def mounted(files, draw):
    used = b"".join(blocks_of(files, BLOCK, COUNT, PAGE))
    disk = littlefs.LittleFS(
        block_size=BLOCK, block_count=COUNT, prog_size=PAGE, read_size=32, cache_size=1024,
        mount=False,
    )  # fmt: skip
    disk.context.buffer = bytearray(used + draw.randbytes(BLOCK * COUNT - len(used)))
    disk.mount()
    return disk


def contents(disk):
    found = {}
    for folder, _, names in disk.walk("/"):
        assert len(set(names)) == len(names)
        for path in (f"{folder.rstrip('/')}/{name}" for name in names):
            with disk.open(path, "rb") as file:
                found[path] = file.read()
    return found


def random_files(draw, number):
    def path():
        folder = draw.choice(["", "", "/lib", "/lib/deep/er", "/größe"])
        name = "".join(draw.choices("ab", k=draw.randint(1, 5)))
        return f"{folder}/{name}{'x' * draw.choice([0, 0, 200])}"

    sizes = [0, 1, 256, 257, 4096, 4097, 8188, 8189, 40_000]
    return {path(): draw.randbytes(draw.choice(sizes)) for _ in range(number)}


@pytest.mark.parametrize("seed", range(8))
def test_littlefs_reads_every_file_and_can_go_on_changing_them(seed):
    draw = random.Random(seed)
    files = random_files(draw, 10 * seed)
    disk = mounted(files, draw)
    assert contents(disk) == files
    for path in list(files)[::3]:
        disk.remove(path)
        del files[path]
    for path, content in random_files(draw, 30).items():
        disk.makedirs(path.rpartition("/")[0] or "/", exist_ok=True)
        with disk.open(path, "wb") as file:
            file.write(content)
        files[path] = content
    disk.unmount()
    disk.mount()
    assert contents(disk) == files


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"/big": bytes(BLOCK * COUNT)}, "leave some out"),
        ({"/a": b"", "/a/b": b""}, "share a name"),
        ({"/a/b": b"", "/a": b""}, "share a name"),
        ({"/" + "n" * 256: b""}, "shorter name"),
    ],
)
def test_what_cannot_be_stored_is_refused(files, cause):
    with pytest.raises(StapesError, match=cause):
        blocks_of(files, BLOCK, COUNT, PAGE)
