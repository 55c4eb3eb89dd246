"""Measures the example's form in headless Chromium, and compiles some real forms."""

import base64
import os
import shutil
import threading
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from itertools import cycle
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from playwright.sync_api import Page, sync_playwright

from benchmarks.inspection import EXAMPLE, Saying, sayings
from benchmarks.libraries import QUIET
from benchmarks.sounds import ROOM_LEAD, Mixer, sounds
from benchmarks.tables import rows
from recipes.voices import UNHEARD_VOICES, say
from stapes.export.server import PageServer
from stapes.export.web import web_files
from stapes.report.metrics import Share
from stapes.report.word_errors import edits
from stapes.rom import Rom, load
from stapes.rom.model import PICO, RSC164
from stapes.sound.dataset import transcripts
from stapes.sound.files import RATE, Samples, read
from stapes.training.form import fitting_form
from stapes.vocabulary.numbers import cardinal

_SAYINGS, _BELOW_DB = 300, 15
_DIGITS = {cardinal(number): str(number) for number in range(10)} | {"oh": "0"}
# These were drawn at random from Formasaurus's English pages that have eight controls or more.
_REAL_PAGES = 906, 476, 841, 487, 119, 366, 526, 523, 477, 440

Answers = dict[str, str]


class Heard(NamedTuple):
    events: list[dict[str, Any]]  # each with `asks`, and the form's `answers` after it
    answers: Answers  # once any question has been confirmed


class Checklist:
    """The example's page, which listens to whatever is played to it."""

    def __init__(self, page: Page, rom: Rom) -> None:
        self._driver = page.evaluate_handle("import('./forms.js')")
        self.names: list[str] = rom.symbols["form"]["names"]

    def begin(self, name: str, value: str | None = "?") -> Answers:
        return self._driver.evaluate("(own, given) => own.begin(...given)", [name, value])

    def play(self, focus: str, sound: Samples, confirms: bool = True) -> Heard:
        given = [focus, base64.b64encode(sound.tobytes()).decode(), confirms]
        return Heard(**self._driver.evaluate("(own, given) => own.play(...given)", given))


@contextmanager
def checklist(rom: Rom) -> Iterator[Checklist]:
    files = {own.name: own.read_bytes() for own in EXAMPLE.iterdir() if own.is_file()}
    files |= {f"stapes/{name}": content for name, content in web_files(rom).items()}
    # The benchmark's script takes the place of the one that opens the microphone.
    files["forms.js"] = Path(__file__).with_suffix(".mjs").read_bytes()
    files["stapes/stapes-form.js"] = b""
    with PageServer(files, "index.html") as server, sync_playwright() as playwright:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)
        page = browser.new_page()
        page.goto(server.url)
        yield Checklist(page, rom)
        server.shutdown()


def first_sayings(
    form: Checklist, said: Iterable[tuple[Saying, Samples]], mixer: Mixer | None
) -> tuple[Counter[str], list[float]]:
    """Count the outcomes, and return the seconds from each right saying's end to its entry."""
    outcomes, delays = Counter[str](), []
    for saying, clip in said:
        before = form.begin(saying.name, saying.value)
        wanted = {k: v for k, v in (before | {saying.name: saying.value}).items() if v is not None}
        sound = np.pad(clip, (ROOM_LEAD, 2 * RATE))
        heard = form.play(
            saying.focus, mixer.noisy(sound, clip.std(), _BELOW_DB) if mixer else sound
        )
        entries = [own for own in heard.events if own["answers"] != before]
        if any(own["answers"] != wanted for own in entries):
            outcomes["wrong"] += 1
        elif entries:
            outcomes["right"] += 1
            delays.append(entries[0]["time"] - (ROOM_LEAD + len(clip)) / RATE)
        else:
            outcomes["asked" if heard.answers == wanted else "missed"] += 1
    return outcomes, delays


def strings(folder: Path) -> dict[str, list[tuple[str, Samples]]]:
    """Return the recordings of digits alone and of letters alone, by the field that takes them."""
    found: dict[str, list[tuple[str, Samples]]] = {"badge": [], "registration": []}
    for path, text in transcripts(folder).items():
        words = text.split()
        if all(word in _DIGITS for word in words):
            found["badge"].append(("".join(map(_DIGITS.__getitem__, words)), read(path)))
        elif all(len(word) == 1 for word in words):
            found["registration"].append(("".join(words).upper(), read(path)))
    return found


def characters(form: Checklist, name: str, said: list[tuple[str, Samples]]) -> list[object]:
    """Return a row of counts, the share of wrong characters, and how the strings ended."""
    errors, asked, silently_wrong = 0, [], []
    for text, clip in said:
        form.begin(name)
        heard = form.play(name, np.pad(clip, (0, 2 * RATE), "edge"))
        errors += sum(edits(text, heard.answers[name]))
        asked.append(any(own["asks"] for own in heard.events))
        silently_wrong.append(heard.answers[name] not in (text, "") and not asked[-1])
    total = sum(len(text) for text, _ in said)
    return [len(said), total, errors / total, Share.of(asked), Share.of(silently_wrong)]


def in_talk(form: Checklist, clips: Iterable[Samples]) -> dict[str, object]:
    """Play talk without a break, while each clip finds another field in focus."""
    answers, changes, questions, samples = form.begin(form.names[0]), 0, 0, 0
    for name, clip in zip(cycle(form.names), clips):
        for event in form.play(name, clip, confirms=False).events:
            changes += event["answers"] != answers
            questions += event["asks"]
            answers = event["answers"]
        samples += len(clip)
    return {"changes": changes, "questions": questions, "talk_minutes": samples / RATE / 60}


def real_forms(folder: Path) -> dict[str, object]:
    table, reasons = {}, Counter[str]()
    for number in _REAL_PAGES:
        path = folder / "formasaurus" / "data" / "html" / f"{number}.html"
        small, large = (fitting_form(path, budget) for budget in (RSC164, PICO))
        table[path.name] = [
            len(small.fields) + len(small.unserved),
            *map(len, (small.fields, large.fields)),
        ]
        reasons.update(small.unserved.values())
    fields, spoken, with_room = np.sum([*table.values()], 0).tolist()
    return {
        "real_forms": rows(table | {"all": [fields, spoken, with_room]}),
        "real_shares": (spoken / fields, with_room / fields),
        "no_room": sum(n for why, n in reasons.items() if "room" in why),
        "private": sum(n for why, n in reasons.items() if "password" in why or "free text" in why),
    }


def figures(corpus: Path) -> Mapping[str, object]:
    if not (clone := os.environ.get("STAPES_FORMASAURUS")):
        raise SystemExit("set STAPES_FORMASAURUS to a clone of scrapinghub/Formasaurus")
    rom, random = load(EXAMPLE / "inspection.rom"), np.random.default_rng(0)
    voiced = zip(sayings(_SAYINGS, seed=0), cycle(UNHEARD_VOICES))
    said = [(saying, say(saying.text, voice, random)) for saying, voice in voiced]
    with checklist(rom) as form:
        noisy, delays = first_sayings(
            form, said, Mixer([*sounds(corpus / "noise" / "dev").values()])
        )
        quiet, _ = first_sayings(form, said, None)
        digits, letters = (
            characters(form, *own) for own in strings(corpus / "connected" / "dev").items()
        )
        talk = in_talk(form, sounds(corpus / "reading" / "dev").values())
    outcomes = {"in quiet": quiet, f"in noise at {_BELOW_DB} dB": noisy}
    kinds = "right", "asked", "missed", "wrong"
    return {
        "rom": rom,
        "count": _SAYINGS,
        "sayings": rows(
            {k: [own[kind] / _SAYINGS for kind in kinds] for k, own in outcomes.items()}
        ),
        "delays": np.quantile(delays, [0.5, 0.95, 1]),
        "characters": rows({"digits": digits, "letters": letters}),
        **talk,
        **real_forms(Path(clone)),
    }
