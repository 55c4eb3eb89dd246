// Plays sound to the example's form faster than real time, through the page's own dialogue.

import { FRAME_SAMPLES, SAMPLE_RATE } from "./stapes/stapes-abi.js";
import { Dialogue } from "./stapes/stapes-dialogue.js";
import { Fields } from "./stapes/stapes-fields.js";
import { Recogniser } from "./stapes/stapes.js";

const YES = {
  word: "yes",
  slots: { "@command": "yes" },
  confidence: 1,
  confidences: { "@command": 1 },
};

const recogniser = await Recogniser.load();
const fields = new Fields(recogniser.rom.form);
const form = document.querySelector("form");
const answers = () => Object.fromEntries(new FormData(form));
let dialogue = null;
let heard = 0;

performance.now = () => (1000 * heard) / SAMPLE_RATE;
recogniser.tune({ sensitivity: recogniser.rom.form.sensitivity });
// People spell names that are longer than a registration.
form.querySelectorAll("[maxlength]").forEach((own) => own.removeAttribute("maxlength"));

/** Start afresh. The field `name` is given a state that is not `value`, so that a miss shows. */
export function begin(name, value) {
  form.reset();
  const field = fields.named(name);
  if (field.type === "checkbox" && value === null) field.state = [field.sent];
  if (field.state === value) field.state = "1";
  recogniser.reset();
  dialogue = new Dialogue(fields, recogniser.rom);
  heard = 0;
  return answers();
}

/** Return what each event did, and what the form would hold if any question were confirmed. */
export function play(focus, base64, confirms) {
  const samples = new Int16Array(Uint8Array.from(atob(base64), (own) => own.charCodeAt()).buffer);
  const events = [];
  dialogue.isAsleep = false;
  fields.named(focus).takeFocus();
  dialogue.followFocus(document.activeElement);
  for (let at = 0; at < samples.length; at += FRAME_SAMPLES) {
    if (dialogue.set !== recogniser.activeSet) recogniser.enter(dialogue.set);
    heard += FRAME_SAMPLES;
    for (const event of recogniser.feed(samples.subarray(at, at + FRAME_SAMPLES))) {
      const reply = dialogue.hear(event);
      events.push({ ...event, asks: Boolean(reply) && dialogue.isAsking, answers: answers() });
    }
  }
  if (confirms && dialogue.isAsking) dialogue.hear(YES);
  return { events, answers: answers() };
}
