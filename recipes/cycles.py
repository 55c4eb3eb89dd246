"""Records each shipped ROM's cycle counts. A test fails if any count grows past its record."""

import json
from pathlib import Path

from stapes.report.budget import Measured, measure
from stapes.rom import load, shipped
from stapes.storage import write_whole

RECORD = Path(__file__).parent.parent / "tests" / "cycles.json"


def counts(used: Measured) -> dict[str, int]:
    return {
        "speech": used.cycles_per_second,
        "quiet room": used.quiet_cycles_per_second,
        "worst frame": used.worst_frame_cycles,
        "worst step": used.worst_step_cycles,
    } | {stage: used.stage_cycles[stage] for stage in ("filterbank", "tdnn_hidden")}


if __name__ == "__main__":
    found = {name: counts(measure(load(name))) for name in shipped()}
    write_whole(RECORD, (json.dumps(found, indent=2) + "\n").encode())
