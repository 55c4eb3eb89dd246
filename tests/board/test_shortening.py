"""Shortening the firmware's private names must change nothing that a program can see."""

from stapes.toolchain.shortening import shortened

SOURCES = {
    "counter": """
class Counter:
    def __init__(self, first):
        self._count, self._shared = first, 10
    def add(self, amounts, times=1):
        self._count += sum([amount * times for amount in amounts])
        return self._count + self._shared
""",
    "child": """
class Child(Counter):
    def twice(self, amounts):
        self._own = self._shared = 100
        return self.add(amounts, times=2) + self._own
""",
    "listener": "def tune(mode=None):\n    return mode\n",
}


def test_private_names_shrink_and_those_that_others_use_still_work():
    short, names = shortened(SOURCES), {}
    for source in short.values():
        exec(source, names)
    assert names["Child"](1).twice([2, 3]) == 211
    assert names["tune"](mode="spot") == "spot"
    assert not [name for name in ("_count", "first", "amounts") if name in short["counter"]]
