"""Links each shipped ROM's weights again with the current engine code."""

from pathlib import Path

from stapes.paths import DATA
from stapes.rom import load, save, shipped

if __name__ == "__main__":
    examples = (Path(__file__).parents[1] / "examples").glob("*/*.rom")
    for path in *(DATA / f"{name}.rom" for name in shipped()), *examples:
        save(load(path).model, path)
