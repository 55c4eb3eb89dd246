"""How a long job reports its progress, without knowing how that is shown."""

from collections.abc import Callable
from contextlib import AbstractContextManager

# Called with a label and a number of steps; what it yields is called after each step.
Progress = Callable[[str, int], AbstractContextManager[Callable[[], object]]]
