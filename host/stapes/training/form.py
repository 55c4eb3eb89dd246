"""Builds the model for a web form.

A form is not specialised on generated speech, because that makes real people's letters and digits
harder to hear. It starts from a narrower network instead, which leaves room for its grammars.
"""

import json
import math
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np

from stapes.acoustic.checkpoint import LARGE, NARROW, Checkpoint, load_checkpoint
from stapes.errors import StapesError
from stapes.forms.fitting import fitted
from stapes.forms.page import read_page
from stapes.forms.spoken import Form
from stapes.progress import Progress
from stapes.rom.model import MARGINS, RSC164, Budget, Model
from stapes.toolchain.source import abi
from stapes.training.build.assemble import fits_with_ease, has_room, require_limits
from stapes.training.sources import Sources, choose
from stapes.training.train import train, typed_draft

# These replace a network's own thresholds. Noise often comes just before or after a short sentence,
# so stray speech costs less than usual. The limits are lenient, because the page asks if in doubt.
_THRESHOLDS = {"short_sentence": 28, "sentence_part": 54, "sentence_stray_cost": 5}
# The page listens at the highest sensitivity. It obeys a sentence with no question, and takes "yes"
# for an answer, only if the margin passes the ROM's threshold by this much.
_CLEARANCES = {"sure": 16, "sureAnswer": 4}


def fitting_form(page: Path, budget: Budget = RSC164) -> Form:
    """Read a page, and choose as many of its fields as the budget has room for."""

    def fits(form: Form) -> bool:
        sources = choose(words=form.vocabulary, grammars=form.grammars)
        return has_room(typed_draft(sources, _network(NARROW)), budget)

    form = fitted(read_page(page), fits)
    require_limits(form.vocabulary, budget)
    if not form.fields:
        reasons = "; ".join(f"{field}: {why}" for field, why in [*form.unserved.items()][:10])
        raise StapesError(f"no field of {page} can be spoken. {reasons or 'All are read-only'}")
    return form


def form_model(
    form: Form,
    sources: Sources | None = None,
    budget: Budget = RSC164,
    seed: int = 0,
    batches: int | None = None,
    progress: Progress = lambda label, total: nullcontext(lambda: None),
    warn: Callable[[str], object] = print,
) -> Model:
    """Return the form's model, adapted to any recordings with transcripts that `sources` has."""
    sources = sources or choose(words=form.vocabulary, grammars=form.grammars)
    is_roomy = budget.rom_bytes > RSC164.rom_bytes and fits_with_ease(
        typed_draft(sources, _network(LARGE)), budget
    )
    base = _network(LARGE if is_roomy else NARROW)
    model = train(sources, budget, seed, batches, progress, warn, base, specialise=False).model
    policy = {"sensitivity": abi.MAX_SENSITIVITY}
    for name, clearance in _CLEARANCES.items():
        confidence = np.interp(model.words[0].threshold + clearance, MARGINS, model.confidence)
        policy[name] = math.floor(100 * confidence / 255) / 100  # a board gives whole percentages
    return replace(model, form=json.dumps(form.description() | policy, separators=(",", ":")))


@cache
def _network(path: Path) -> Checkpoint:
    base = load_checkpoint(path)
    return replace(base, thresholds=replace(base.thresholds, **_THRESHOLDS))
