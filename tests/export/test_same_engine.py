"""The portable C, the WebAssembly and the Thumb code are one recogniser, bit for bit."""

import struct
import subprocess
from functools import cache

import pytest
import unicorn
from exported import HERE, SANITISED, TOGETHER, C, node, output
from scripts import SCRIPTS

from recipes.libraries.webassembly import MODULE
from stapes.chip.core import ROM_AT, GuardedCore
from stapes.export.image import layout_id, self_contained
from stapes.toolchain.engine import STAGES, STORY_STAGES
from stapes.toolchain.source import abi

pytestmark = TOGETHER


@cache
def thumb(name):
    """Return the script as bytes, and the Thumb code's trace of it.

    The emulator maps nothing but the exported image, so a read outside that is a fault.
    """
    rom, script = SCRIPTS[name]()
    image, ran, trace = self_contained(rom), set(), []
    core = GuardedCore(image, rom.arena_bytes, table=b"")
    for stage, place in rom.linked.code.items():
        if stage in not_yet_run():
            at = ROM_AT + place.start
            core.cpu.hook_add(unicorn.UC_HOOK_BLOCK, lambda *hit: ran.add(hit[-1]), stage, at, at)
    given = [struct.pack("<ii", len(image), rom.arena_bytes), image]
    for step in script:
        if isinstance(step, tuple):
            given.append(struct.pack("<ii", *step))
            core.arena = core.arena[: step[0]] + bytes(step[1:]) + core.arena[step[0] + 1 :]
            continue
        given += [struct.pack("<ii", -1, len(step)), step.tobytes()]
        while True:
            used = core.call(rom.linked.code["entry"].start, step.tobytes())
            trace.append(struct.pack("<i", used) + core.arena)
            if not len(step := step[used:]):
                break
    not_yet_run().difference_update(ran)
    return b"".join(given), trace


@cache
def not_yet_run():
    """The stages that no script has run yet. Watching only those keeps the emulator quick."""
    return {*STAGES.values(), *STORY_STAGES.values()}


def calls(printed, trace):
    return [printed[at : at + len(trace[0])] for at in range(0, len(printed), len(trace[0]))]


@pytest.fixture(scope="module")
def tracer(objects, tmp_path_factory):
    path = tmp_path_factory.mktemp("trace") / "trace"
    subprocess.run(
        ["gcc", *SANITISED, f"-I{C}", HERE / "trace.c", *objects, "-o", path], check=True
    )
    return path


@pytest.mark.parametrize("name", SCRIPTS)
def test_the_sanitised_c_leaves_the_thumb_codes_arena_after_every_call(name, tracer):
    given, trace = thumb(name)
    assert calls(output([tracer], given), trace) == trace


@pytest.mark.parametrize("name", SCRIPTS)
def test_the_webassembly_leaves_the_thumb_codes_arena_after_every_call(name):
    given, trace = thumb(name)
    assert calls(node("trace.mjs", MODULE, layout_id(), given=given), trace) == trace


def test_the_scripts_run_every_stage_in_every_mode_and_give_every_event():
    arenas = [call[4:] for name in SCRIPTS for call in thumb(name)[1]]
    assert not_yet_run() == set(), "add a script that runs these stages"
    for prefix, offset in ("MODE_", abi.A_MODE), ("EVENT_", abi.A_EVENT):
        declared = {value for name, value in vars(abi).items() if name.startswith(prefix)}
        assert declared <= {arena[offset] for arena in arenas}
