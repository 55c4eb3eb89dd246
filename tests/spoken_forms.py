"""Compiles pages from text, and gives the slots that the chip would report for a sentence."""

import tempfile
from functools import cache
from pathlib import Path

from stapes.forms.page import read_page
from stapes.forms.spoken import Form
from stapes.rom import Rom
from stapes.toolchain.source import portable
from stapes.training.form import form_model


def sections(html):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "page.html")
        path.write_bytes(html if isinstance(html, bytes) else html.encode())
        return read_page(path)


@cache
def form_of(html):
    return Form.of(sections(html))


@cache
def rom_of(html):
    return Rom("form", form_model(form_of(html)))


def slots_in(form, set_name, text):
    parts = form.grammars[set_name].parse(text)
    if parts is None:
        return None
    return portable("form").form_slots(form.vocabulary.form, parts, {"": 1})[0]


def slots(html, text, focus=0):
    """`focus` is the number of the field that is in focus."""
    form = form_of(html)
    return slots_in(form, form.description()["fields"][focus]["set"], text)
