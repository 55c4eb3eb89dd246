"""Links each shipped ROM's weights again with the current engine code."""

from stapes.paths import DATA
from stapes.rom import load, save, shipped

if __name__ == "__main__":
    for name in shipped():
        save(load(DATA / f"{name}.rom").model, DATA / f"{name}.rom")
