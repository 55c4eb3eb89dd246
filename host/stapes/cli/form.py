"""Prints what can be said to a web form, and what cannot."""

from stapes.cli.output import out, table, warn
from stapes.forms.fitting import NO_ROOM
from stapes.forms.spoken import COMMANDS, SWITCHES, Form
from stapes.report.advice import guessed
from stapes.rom.model import PICO, Budget


def show_form(form: Form, budget: Budget) -> None:
    for section in form.sections:
        if form.sections[1:]:
            out.print(f'\nIn the section that "go to {section.names[0].text}" leads to:')
        rows = table("field", "say its label", "and then its value")
        for field, _, names, value in section.fields:
            label = ", ".join(own.text for own in names) or '(none: reach it with "next")'
            rows.add_row(field.name or field.label, label, value.hint)
        out.print(rows)
    out.print(f"\nAt any time: {', '.join(COMMANDS + SWITCHES)}.")
    guesses = {word: way for own in form.grammars.values() for word, way in own.guesses.items()}
    for line in guessed(guesses):
        out.print(line)
    out.print(
        f"{len(form.fields)} of {len(form.fields) + len(form.unserved)} fields can be spoken."
    )
    for field, reason in form.unserved.items():
        warn(f"{field} cannot be spoken: {reason}")
    if NO_ROOM in form.unserved.values():
        larger = f", or pass --budget {PICO.name}" * (budget.rom_bytes < PICO.rom_bytes)
        warn(
            f"to make room, give numbers a min and a max, or divide the form with fieldsets{larger}"
        )
    for confusion in form.confusions():
        warn(f"{confusion}. A data-say attribute can give another way to say it")
