"""Which fields a page has, what they are called, and which pages are refused."""

import codecs

import pytest

from spoken_forms import form_of, sections
from stapes.errors import StapesError
from stapes.forms.document import MAX_DEPTH, MAX_PAGE_BYTES
from stapes.forms.page import MAX_FIELDS


def labels(html):
    return [field.label for section in sections(html) for field in section.fields]


@pytest.mark.parametrize(
    "html",
    [
        "<label for=a>Tyre pressure</label><p>In psi</p><input id=a>",
        "<LABEL>Tyre\n  <b>pres</b>sure <INPUT NAME=a></LABEL>",
        "<label>Tyre pressure <select name=a><option>Low<option>High</select></label>",
        "<fieldset><legend>Tyre pressure</legend><input name=a></fieldset>",
        "<fieldset><legend>Tyre pressure</legend><label><input type=radio name=a>Low</label>"
        "<label><input type=radio name=a>High</label></fieldset>",
        "<div role=radiogroup aria-label='Tyre pressure'><input type=radio name=a>Low</div>",
        "<input name=a aria-label='Tyre pressure'>",
        "<i id=x>Tyre</i><input name=a aria-labelledby='x y'><i id=y>pressure</i>",
        "<input name=a placeholder='Tyre pressure'>",
        "<table><tr><td>Tyre&nbsp;pressure<td><input name=a></table>",
        "<input type=checkbox name=a> Tyre pressure<br>Other text",
        "<!-- <input name=b> --><script>'<input name=c>'</script><template><input name=d>"
        "</template><input type=hidden name=e><label>Tyre pressure<input name=a></label>"
        "<input name=f readonly><input type=submit>",
    ],
)
def test_a_label_is_found_however_it_is_given(html):
    assert labels(html) == ["Tyre pressure"]


@pytest.mark.parametrize(
    "saved",
    [
        lambda html: html.encode(),
        lambda html: codecs.BOM_UTF8 + html.replace("\n", "\r\n").encode(),
        lambda html: html.encode("utf-16"),
        lambda html: f"<meta charset=windows-1252>{html}".encode("cp1252"),
    ],
)
def test_a_page_is_read_in_the_encoding_that_a_browser_would_use(saved):
    assert labels(saved("<label>Café\nname<input name=a></label>")) == ["Café name"]


def test_forms_and_fieldsets_of_several_fields_are_sections():
    html = """<form aria-label=Search><input name=q></form>
    <form id=f><fieldset><legend>Front</legend><input name=a><input name=b></fieldset>
    <fieldset><legend>Kit</legend><input type=checkbox name=c><input type=checkbox name=d>
    </fieldset></form><input name=e form=f>"""
    found = [(own.title, "".join(field.name for field in own.fields)) for own in sections(html)]
    assert found == [("Search", "q"), ("Front", "ab"), ("", "cde")]


def test_each_field_that_cannot_be_spoken_has_a_reason():
    form = form_of(
        """<input name=a><textarea name=notes></textarea><input name=pin type=password>
        <input name=photo type=file><select name=empty></select>
        <input name=upside type=number min=5 max=2><input name=old type=date max=1800-01-01>"""
    )
    reasons = {field.name: reason for field, reason in form.unserved.items()}
    assert [own.field.name for own in form.fields] == ["a"]
    assert list(reasons) == ["notes", "pin", "photo", "empty", "upside", "old"]
    assert "aloud" in reasons["pin"] and "min and max" in reasons["upside"]


def test_labels_and_options_that_sound_alike_are_named():
    form = form_of(
        """<label>Weight<input name=a></label><label>Wait<input name=b></label>
        <label>Side<select name=c><option>Right<option>Write<option>Back</select></label>
        <label>Temperature<input name=d></label>"""
    )
    warnings = "\n".join(form.confusions())
    assert '"Weight" (a) and "Wait" (b) sound alike' in warnings
    assert '"Back" is a command' in warnings and "Temperature" not in warnings
    assert [bool(own.names) for own in form.fields] == [True, False, True, True]
    assert form.fields[2].value.hint == "Right, option 2, Back"


@pytest.mark.parametrize(
    ("html", "message"),
    [
        ("<div id=root></div>", "If a script draws the form"),
        (b"\x89PNG\r\n\x1a\n\0\0", "no form fields"),
        ("<label>Café<input name=a></label>".encode("cp1252"), "not in UTF-8"),
        ("<input>" * (MAX_FIELDS + 1), f"a page may have {MAX_FIELDS}"),
        ("<div>" * (MAX_DEPTH + 5) + "<input>", "nested"),
        (" " * (MAX_PAGE_BYTES + 1), "too large"),
        ("<input name=a data-say='(one | two'>", r'field "a".*no JSGF rule'),
        ("<input name=a data-say='<nothing>'>", "no JSGF rule"),
        ("<input name=a data-say='<digit>; public <b> = stop'>", "no JSGF rule"),
        ("<input name=a data-say='<time>'>", "must give one value"),
    ],
    ids=lambda own: str(own)[:24],
)
def test_a_bad_page_is_refused_with_the_cause(html, message):
    with pytest.raises(StapesError, match=message):
        form_of(html)
