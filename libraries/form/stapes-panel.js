// The strip at the foot of the page, which shows what is heard and what can be said.
// It has a shadow root, so its styles and the page's stay apart. Labels go into it only as text.

const COMMANDS = "next, back, clear, undo, submit, what can I say, stop listening";
const STATES = {
  off: "Not listening",
  starting: "Waiting for your permission",
  listening: "Listening",
  reading: "Reading aloud",
  asleep: "Paused",
};

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

/** A screen reader reads a live region again whenever it is written to. */
function write(part, text) {
  if (part.textContent !== (text ?? "")) part.textContent = text ?? "";
}

function hintFor({ isAsleep, isAsking, focus }) {
  if (isAsleep) return 'Say "start listening" to go on.';
  if (isAsking) return 'Say "yes" or "no".';
  return focus ? `For ${focus.title}, say ${focus.hint}.` : 'Say a label, or "next".';
}

export class Panel {
  onMicrophone = () => {};
  onBoard = () => {};

  #listen = element("button", { disabled: true, onclick: () => this.onMicrophone() }, "Listen");
  #board = element("button", { hidden: true, onclick: () => this.onBoard() }, "Use a board");
  #aloud = element("input", { type: "checkbox" });
  #state = element("span", { id: "state" }, STATES.off);
  #heard = element("span", { id: "heard" });
  #reply = element("p", { id: "reply", role: "status" });
  #hint = element("p", { id: "hint" });
  #problem = element("p", { id: "problem", role: "alert" });
  #changes = element("p", { id: "changes", role: "status" });
  #list = element("p", { id: "sayable" });
  #help = element("details", {}, element("summary", {}, "What can I say?"), this.#list);
  #helped = false;

  constructor() {
    const href = new URL("stapes-form.css", import.meta.url);
    const aloud = element("label", {}, this.#aloud, " Read aloud");
    const strip = element(
      "section",
      { ariaLabel: "Voice input" },
      element("div", {}, this.#listen, this.#board, aloud, this.#state, this.#heard),
      ...[this.#problem, this.#changes, this.#reply, this.#hint, this.#help],
    );
    const host = element("stapes-panel", {});
    host.attachShadow({ mode: "open" }).append(element("link", { rel: "stylesheet", href }), strip);
    // After the body, it is last in the order of tabbing, and no framework will remove it.
    document.documentElement.append(host);
    new ResizeObserver(() => {
      host.style.height = `${strip.offsetHeight}px`;
      document.documentElement.style.scrollPaddingBottom = `${strip.offsetHeight + 16}px`;
    }).observe(strip);
  }

  get readsAloud() {
    return this.#aloud.checked;
  }

  /** `state` is a key of STATES, or null if nothing is listening. */
  show(dialogue, state) {
    write(this.#state, STATES[state ?? "off"]);
    this.#state.className = state ?? "off";
    write(this.#listen, state && state !== "starting" ? "Stop" : "Listen");
    this.#listen.disabled = state === "starting";
    this.#board.hidden = Boolean(state) || !navigator.serial;
    this.#reply.className = dialogue.isAsking ? "question" : "";
    write(this.#hint, state && hintFor(dialogue));
    if (!state) [this.#heard, this.#reply].forEach((part) => write(part, ""));
    const { section, sections, wantsHelp } = dialogue;
    const fields = section.fields.filter((field) => field.say && field.isReady);
    const others = sections.filter((own) => own !== section).map((own) => `go to ${own.say}`);
    const lines = [...fields.map((own) => `${own.say}: ${own.hint}`), others.join(", "), COMMANDS];
    write(this.#list, lines.filter(Boolean).join("\n"));
    if (wantsHelp !== this.#helped) this.#help.open = this.#helped = wantsHelp;
  }

  heard(words) {
    write(this.#heard, words ? `Heard "${words}"` : "Not understood");
  }

  tell(text) {
    write(this.#reply, text);
  }

  warn(text) {
    write(this.#problem, text);
  }

  showChanges(changes) {
    const text = `This page has changed since its voice was trained: ${changes.join("; ")}.`;
    write(this.#changes, changes.length ? text : "");
  }
}
