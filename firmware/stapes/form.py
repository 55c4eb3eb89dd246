"""Writes a sentence's value as a web form would send it. The PC runs this file too.

A form's grammar gives a field's number, and the parts of its value, so that all fields of one kind
can share their arcs. Nothing is decided here. The symbol table's `form` has the `names` of the
fields and the `values` of their options.
"""

# The question mark stands for "oh", which is the digit among digits, and otherwise the letter.
CHARACTERS = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz -@._?"


def form_slots(form: dict, parts: dict, confidences: dict) -> tuple[dict, dict]:
    """Return the slots that a sentence's parts stand for, each as sure as the least sure part."""
    number = parts.get("field")
    name = "@value" if number is None else form["names"][number]
    if "command" in parts:
        slots = {"@command": parts["command"]}
    elif len(parts) > (number is not None):
        slots = {name: _value(form, parts)}
    else:
        slots = {"@focus": name} if parts else {}
    if number is not None and form["names"].count(name) > 1:
        slots["@field"] = number
    return slots, {own: min(confidences.values()) for own in slots}


def _value(form: dict, parts: dict) -> object:
    if "option" in parts:
        return form["values"][parts["option"]]
    if "characters" in parts:
        text = "".join([CHARACTERS[own] for own in parts["characters"]])
        return text.replace("?", "0" if text.replace("?", "").isdigit() else "O")
    if "text" in parts:
        said = parts["text"] if isinstance(parts["text"], list) else [parts["text"]]
        return "".join([str(own).lower() if isinstance(own, bool) else str(own) for own in said])
    written = []
    if "month" in parts:
        day = f"-{parts['day']:02}" if "day" in parts else ""
        written.append(f"{parts['century']}{parts.get('year', 0):02}-{parts['month']:02}{day}")
    if "time" in parts:
        written.append(f"{parts['time']['hour']:02}:{parts['time']['minute']:02}")
    if written:
        return "T".join(written)
    number = parts.get("number", 0)
    if hundredths := 10 * parts.get("tenths", 0) + parts.get("hundredths", 0):
        number = (100 * number + hundredths) / 100
    return -number if "minus" in parts else number
