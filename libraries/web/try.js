// The page of `stapes try`. It is also an example of using stapes.js.
// Names come from the ROM, so they are only ever put into the page as text.

import { BANDS, FRAME_SAMPLES, MAX_SENSITIVITY, SAMPLE_RATE, WILDCARD } from "./stapes-abi.js";
import { Recogniser, listen } from "./stapes.js";

const MOST_EVENTS = 50;
const SILENT_FRAMES = (4 * SAMPLE_RATE) / FRAME_SAMPLES; // no working microphone is silent for 4 s
const [DARKEST, BRIGHTEST] = [70, 210]; // the energies of a silent room and of a loud voice

const part = (id) => document.getElementById(id);
const percent = (share) => `${Math.round(100 * share)}%`;

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function say(text) {
  if (part("status").textContent !== text) part("status").textContent = text;
}

function showProblem(error) {
  part("problem").textContent = error?.message ?? "";
  part("problem").hidden = !error;
}

function showSets(recogniser) {
  const { sets, passwords, symbols } = recogniser.rom;
  const list = (names) => element("ul", {}, ...names.map((name) => element("li", {}, name)));
  if (recogniser.tuning.mode === "verify") {
    const text = passwords.length ? "The password of one of these people:" : "Nobody is enrolled.";
    part("sets").replaceChildren(element("p", {}, text), list(passwords));
    return;
  }
  const boxes = sets.map(({ name, words, isGrammar }) => {
    const active = name === recogniser.activeSet;
    const box = element("div", { className: active ? "set active" : "set" });
    if (sets.length > 1) {
      const onclick = () => {
        recogniser.enter(name);
        showSets(recogniser);
      };
      const title = active ? `Listening in the set “${name}”` : `Go to the set “${name}”`;
      box.append(active ? element("p", {}, title) : element("button", { onclick }, title));
    }
    if (isGrammar) {
      const known = new Set(symbols.words.split(/\s/).filter((word) => word !== WILDCARD));
      box.append(
        element("p", {}, "A sentence of your grammar. The ROM's sentences use these words:"),
      );
      box.append(list([...known].sort()));
    } else {
      box.append(words.length ? list(words) : element("p", {}, "No words have been taught yet."));
    }
    return box;
  });
  part("sets").replaceChildren(...boxes);
}

function showEvent(event) {
  const said = {
    word: event.word,
    nomatch: event.best ? `no match (nearest: ${event.best})` : "no match",
    timeout: `time-out (now in the set ${event.set})`,
  }[event.kind];
  if (said === undefined) return;
  const row = element(
    "li",
    { className: event.kind },
    element("span", { className: "said" }, said),
  );
  if (event.best) {
    row.append(element("meter", { value: event.confidence, ariaLabel: "confidence" }));
    row.append(element("span", { className: "percent" }, percent(event.confidence)));
  }
  for (const [name, value] of Object.entries(event.slots ?? {})) {
    const text = `${name}: ${JSON.stringify(value)} (${percent(event.confidences[name])} sure)`;
    row.append(element("span", { className: "slot" }, text));
  }
  part("nothing").hidden = true;
  part("events").prepend(row);
  part("events").children[MOST_EVENTS]?.remove();
}

function drawBands(energies) {
  const canvas = part("bands");
  const pen = canvas.getContext("2d");
  pen.drawImage(canvas, -1, 0);
  energies.forEach((energy, band) => {
    const level = Math.max(0, Math.min(1, (energy - DARKEST) / (BRIGHTEST - DARKEST)));
    pen.fillStyle = `hsl(${260 + 160 * level} 85% ${75 * level ** 1.5}%)`;
    pen.fillRect(canvas.width - 1, BANDS - 1 - band, 1, 1);
  });
}

function connect(recogniser) {
  let microphone = null;
  let silentFrames = 0;

  function show(now, problem) {
    microphone = now;
    part("start").textContent = now ? "Stop listening" : "Start listening";
    part("start").classList.toggle("listening", Boolean(now));
    part("start").disabled = false;
    say(now ? "Listening." : "The microphone is off.");
    showProblem(problem);
    showSets(recogniser);
  }

  function onFrame(samples) {
    drawBands(recogniser.bands);
    silentFrames = samples.some(Boolean) ? 0 : silentFrames + 1;
    say(
      silentFrames > SILENT_FRAMES ? "The microphone gives no sound. Is it muted?" : "Listening.",
    );
  }

  function onEvent(event) {
    showEvent(event);
    showSets(recogniser);
  }

  part("start").onclick = async () => {
    if (microphone) {
      microphone.stop();
      recogniser.reset();
      show(null);
      return;
    }
    part("start").disabled = true;
    silentFrames = 0;
    say("Waiting for the microphone. Your browser may be asking for your permission.");
    try {
      show(await listen(recogniser, { onEvent, onFrame, onError: (error) => show(null, error) }));
    } catch (error) {
      show(null, error);
    }
  };
  show(null);
}

function offerSettings(recogniser) {
  const [mode, sensitivity] = [part("mode"), part("sensitivity")];
  if (!recogniser.rom.passwords.length) mode.querySelector("[value=verify]").remove();
  mode.value = recogniser.tuning.mode;
  Object.assign(sensitivity, { min: -MAX_SENSITIVITY, max: MAX_SENSITIVITY, value: 0 });
  const apply = () => {
    recogniser.tune({ mode: mode.value, sensitivity: sensitivity.valueAsNumber });
    part("level").value = sensitivity.value;
    mode.disabled = false;
    sensitivity.disabled = mode.value === "verify";
    showSets(recogniser);
  };
  mode.onchange = sensitivity.oninput = apply;
  apply();
}

try {
  const recogniser = await Recogniser.load();
  part("name").textContent = recogniser.rom.name;
  document.title = `${recogniser.rom.name} · Stapes`;
  part("bands").height = BANDS;
  offerSettings(recogniser);
  connect(recogniser);
} catch (error) {
  say("The recogniser could not be loaded.");
  showProblem(error);
}
