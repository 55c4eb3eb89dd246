"""A form's page in headless Chromium, with a scripted board that mishears nothing."""

import json

import pytest
from exported import FAKE_DEVICE, SERIAL, VOICE
from playwright.sync_api import expect

from spoken_forms import form_of, rom_of, slots_in
from stapes.export.web import web_files

pytestmark = pytest.mark.xdist_group("browser")

PAGE = """<!doctype html><meta charset=utf-8><link rel=icon href="data:,">
<script type=module src=stapes/stapes-form.js></script>
<form><fieldset><legend>Wheels</legend>
<label>Tyre pressure <input name=psi type=number min=20 max=60 required></label>
<label>Code <input name=code maxlength=4></label>
<label>Notes <textarea name=notes></textarea></label>
<label>Side <select name=side><option><option value=l>Left &lt;img src=x&gt;
<option>Right</select></label>
<fieldset><legend>Brake</legend><label><input type=radio name=brake value=p> Pass</label>
<label><input type=radio name=brake value=f> Fail</label></fieldset>
<label><input type=checkbox name=spare> Spare</label></fieldset>
<details><summary>More</summary><fieldset><legend>Papers</legend>
<label>Due <input type=date name=due min=2020-01-01 max=2030-12-31></label>
<label>Seats <input type=range name=seats min=1 max=9 value=4></label></fieldset></details>
<button>Send</button></form>"""
# React replaces a control's `value` in this way, and takes an event for a change only if the value
# is not the one that it last saw being set.
FRAMEWORK = """
window.seen = [];
window.submitted = 0;
addEventListener("DOMContentLoaded", () => {
  const control = document.querySelector("[name=psi]");
  const { get, set } = Object.getOwnPropertyDescriptor(HTMLInputElement.prototype, "value");
  let known = "";
  const own = { get: () => get.call(control), set: (value) => set.call(control, (known = value)) };
  Object.defineProperty(control, "value", own);
  control.oninput = () => known !== control.value && seen.push((known = control.value));
});
addEventListener("change", ({ target }) => seen.push(target.name));
addEventListener("submit", (event) => (event.preventDefault(), submitted++));
"""


class Speaker:
    def __init__(self, page):
        self.page = page
        self.reply, self.problem = page.locator("#reply"), page.locator("#problem")

    def connect(self):
        self.page.get_by_role("button", name="Use a board").click()
        expect(self.page.locator("#state")).to_have_text("Listening")
        return self

    def says(self, *texts, percent=100, value_percent=100):
        """Each sentence is parsed in the set that the page has asked for. Return the last reply."""
        for text in texts:
            found = slots_in(form_of(PAGE), self.page.evaluate("wire.set"), text)
            sure = dict.fromkeys(found or (), value_percent)
            sentence = json.dumps({"words": text, "slots": found, "confidences": sure})
            line = f"sentence 0 {percent} {sentence}" if found else "nomatch 0 0"
            self.page.evaluate(
                """([line, isSentence]) => {
                  if (isSentence) wire.set = "form";
                  wire.send(line);
                  return new Promise(setTimeout);
                }""",
                [f"{line}\r\n", bool(found)],
            )
        return self.reply.inner_text()

    @property
    def answers(self):
        sent = self.page.evaluate("Object.fromEntries(new FormData(document.forms[0]))")
        return {
            name: value for name, value in sent.items() if value and (name, value) != ("seats", "4")
        }


@pytest.fixture
def opened(visit):
    def open_form(html=PAGE, crc=None, **options):
        files = {f"stapes/{name}": own for name, own in web_files(rom_of(PAGE)).items()}
        crc = crc or f"{json.loads(files['stapes/stapes-rom.json'])['crc']:08x}"
        script = f"{SERIAL}{VOICE}{FRAMEWORK}wire.crc = '{crc}';"
        files["index.html"] = html.encode()
        return Speaker(visit(files, home="index.html", script=script, **options))

    return open_form


def test_each_kind_of_field_is_set_as_a_person_would_set_it(opened):
    speaker = opened().connect()
    assert speaker.says("tyre pressure thirty two") == "Tyre pressure: 32."
    expect(speaker.page.locator("#heard")).to_have_text('Heard "tyre pressure thirty two"')
    speaker.says("next", "alpha one", "bravo", "next")
    expect(speaker.page.locator("[name=side]")).to_be_focused()
    assert speaker.says("left img src x") == "Side: Left <img src=x>."
    speaker.says("brake fail", "spare", "yes", "due May third twenty twenty six")
    assert speaker.answers == {"psi": "32", "code": "A1B", "side": "l", "brake": "f", "spare": "on"}
    speaker.says("go to papers", "May third twenty twenty six", "seats seven")
    assert speaker.answers.items() >= {("due", "2026-05-03"), ("seats", "7")}
    changed = ["32", "psi", "code", "code", "side", "brake", "spare", "due", "seats"]
    assert speaker.page.evaluate("seen") == changed
    assert "February" not in speaker.says("due February thirtieth twenty twenty six")
    assert speaker.answers["due"] == "2026-05-03"
    expect(speaker.page.locator("img")).to_have_count(0)

    speaker.says(*["undo"] * 4)
    assert speaker.answers == {"psi": "32", "code": "A1B", "side": "l"}
    speaker.says("back", "back", "clear")
    assert speaker.answers == {"psi": "32", "side": "l"}
    speaker.page.fill("[name=code]", "typed")
    speaker.says("undo")
    assert speaker.answers == {"psi": "32", "code": "type"}
    assert "Tyre pressure, Code, Side, Brake, Spare" in speaker.says("what can I say")
    expect(speaker.page.locator("#sayable")).to_contain_text("a number from 20 to 60")


def test_nothing_doubtful_is_entered_or_submitted_without_a_yes(opened):
    speaker = opened().connect()
    assert speaker.says("submit") == "Submit the form?"
    assert speaker.says("yes").startswith("Not submitted. Tyre pressure:")
    assert speaker.says("forty", percent=1) == "Did you say Tyre pressure: 40?"
    assert speaker.says("no") == "Nothing was done."
    assert speaker.says("fifty", value_percent=50) == "Did you say Tyre pressure: 50?"
    speaker.says("yes", percent=1)
    assert speaker.answers == {}
    speaker.says("yes")
    assert speaker.answers == {"psi": "50"}

    assert speaker.says("brake pass", "hello", "good evening", "fail") == "Did you say Brake: Fail?"
    assert speaker.says("hello", "good evening", "brake fail") == "Brake: Fail."
    speaker.says("clear")
    speaker.page.focus("[name=psi]")
    speaker.page.focus("[name=code]")
    speaker.says("one two", percent=1)
    assert speaker.says("three four") == "Did you mean Code: 3 4?"
    speaker.page.focus("[name=psi]")
    speaker.page.focus("textarea")
    assert speaker.says("thirty").endswith("?") and speaker.answers == {"psi": "50"}
    speaker.page.focus("[name=psi]")
    speaker.says("stop listening", "tyre pressure twenty", "submit", "yes")
    expect(speaker.page.locator("#state")).to_have_text("Paused")
    speaker.says("start listening", "submit", "next", "yes", "submit")
    speaker.page.evaluate("{ const now = performance.now(); performance.now = () => now + 20000 }")
    speaker.says("yes")
    assert (speaker.answers, speaker.page.evaluate("submitted")) == ({"psi": "50"}, 0)
    assert speaker.says("submit", "yes") == "Submitted."
    assert speaker.page.evaluate("submitted") == 1


def test_the_page_does_not_listen_while_it_reads_aloud_and_an_unplugged_board_loses_nothing(opened):
    speaker = opened().connect()
    page = speaker.page
    page.get_by_label("Read aloud").check()
    speaker.says("tyre pressure thirty two", "tyre pressure forty")
    assert page.evaluate("[said, wire.isPaused]") == [["Tyre pressure: 32."], True]
    page.evaluate("endSpeech()")
    expect(page.locator("#state")).to_have_text("Listening")
    assert not page.evaluate("wire.isPaused")
    page.evaluate("wire.unplug()")
    expect(speaker.problem).to_contain_text("unplugged")
    expect(page.locator("#state")).to_have_text("Not listening")
    page.get_by_label("Read aloud").uncheck()
    speaker.connect().says("brake pass")
    assert speaker.answers == {"psi": "32", "brake": "p"}


def test_a_page_that_has_changed_names_the_fields_and_none_gets_a_wrong_value(opened):
    changed = PAGE.replace("> Spare<", "> Condemned<").replace("max=60", "max=40")
    changed = changed.replace("<option>Right", "<option value=Right>Middle")
    speaker = opened(changed.replace("name=code", "name=serial")).connect()
    expect(speaker.page.locator("#changes")).to_contain_text(
        '"Tyre pressure" has other limits; "Code" is missing; "Side" has other options; '
        '"Spare" has another label; "Code" is new.'
    )
    speaker.says("tyre pressure fifty", "code one", "side right", "spare yes", "brake pass")
    speaker.page.evaluate(
        "addEventListener('click', (own) => own.target.checked = true)"
    )  # as React
    assert speaker.says("clear") == "The page did not allow that. Brake: Pass."
    assert speaker.answers == {"brake": "p"}


def test_the_keyboard_works_as_before_and_a_refused_microphone_or_wrong_board_is_named(opened):
    speaker = opened(crc="1", flags=(FAKE_DEVICE, "--deny-permission-prompts"))
    page = speaker.page
    for key in "Tab", "3", "0", "Tab", "x":
        page.keyboard.press(key)
    page.get_by_role("button", name="Listen").click()
    expect(speaker.problem).to_contain_text("not allowed to use the microphone")
    page.get_by_role("button", name="Use a board").click()
    expect(speaker.problem).to_contain_text("another ROM")
    assert speaker.answers == {"psi": "30", "code": "x"}
    assert page.locator("#changes").inner_text() == ""
