// Finds the fields that a ROM was trained on, and reads and sets them as a person would.
// A framework may replace a control at any time, so each one is looked up whenever it is needed.

// host/stapes/forms/page.py passes over the same controls, so that both count fields alike.
const NOT_FIELDS = ["hidden", "submit", "reset", "button", "image"];
const NO_LABEL =
  "input, select, textarea, button, output, script, style, template, noscript, datalist";
const NOT_NOW = "it cannot be changed now.";

const typeOf = (control) => (control.localName === "input" ? control.type : control.localName);
const keyOf = ({ name, sent, count }) => JSON.stringify([name, sent, count]);
const letters = (text) => (text ?? "").toLowerCase().replace(/[^\p{L}\p{N}]/gu, "");
const isShown = (element) => element.checkVisibility({ visibilityProperty: true });
const isFree = (control) => !control.matches(":disabled, [readonly], [inert] *");

function textOf(element) {
  if (!element) return "";
  const copy = document.implementation.createHTMLDocument().importNode(element, true);
  copy.querySelectorAll(NO_LABEL).forEach((own) => own.remove());
  return copy.textContent.replace(/\s+/g, " ").trim();
}

/** Every text that could be the name of a control, or of a group of them. */
function namesOf(element) {
  const others = (element.getAttribute("aria-labelledby") ?? "").split(/\s+/);
  return [
    ...Array.from(element.labels ?? [], textOf),
    others.map((id) => textOf(document.getElementById(id))).join(" "),
    element.getAttribute("aria-label"),
    textOf(element.querySelector(":scope > legend")),
  ].filter((name) => name?.trim());
}

/** Return the controls of each field on the page, by the key that the ROM knows it by. */
function survey() {
  const [found, counts, radios] = [new Map(), new Map(), new Map()];
  for (const control of document.querySelectorAll("input, select, textarea")) {
    const type = typeOf(control);
    if (NOT_FIELDS.includes(type)) continue;
    if (!radios.has(control.form)) radios.set(control.form, new Map());
    const groups = type === "radio" && control.name ? radios.get(control.form) : new Map();
    if (!groups.has(control.name)) {
      const [name, sent] = [control.name || control.id, type === "checkbox" ? control.value : ""];
      const count = counts.get(keyOf({ name, sent })) ?? 0;
      counts.set(keyOf({ name, sent }), count + 1);
      groups.set(control.name, []);
      found.set(keyOf({ name, sent, count }), groups.get(control.name));
    }
    groups.get(control.name).push(control);
  }
  return found;
}

// React puts its own `value` on each control, and ignores an event whose value was set through it.
function assign(control, property, value) {
  Reflect.set(Object.getPrototypeOf(control), property, value, control);
}

// No person can do this. React watches a radio button's clicks alone, and checks it again if the
// page keeps the choice. This plain event tells it to look, and does not itself check the button.
function uncheck(radio) {
  assign(radio, "checked", false);
  radio.dispatchEvent(new Event("click", { bubbles: true }));
}

function announce(control) {
  control.dispatchEvent(new Event("input", { bubbles: true, composed: true }));
  control.dispatchEvent(new Event("change", { bubbles: true }));
}

/** Show a control that is in a closed `<details>`, or ask the page to show it. */
function reveal(control) {
  for (let at = control; (at = at.parentElement?.closest("details"));) at.open = true;
  control.dispatchEvent(new Event("stapes-reveal", { bubbles: true }));
}

/** A field's `state` is its text or, if it has choices, a list of the values that are chosen. */
class Field {
  #page;

  constructor(facts, page) {
    Object.assign(this, facts);
    this.title = facts.say ?? (facts.label || "A field with no label");
    this.#page = page;
  }

  get controls() {
    return this.#page().get(keyOf(this)) ?? [];
  }

  get #choices() {
    const { controls } = this;
    if (this.type === "select") return Array.from(controls[0]?.options ?? []);
    return this.type === "radio" || this.type === "checkbox" ? controls : null;
  }

  get #labels() {
    const [control] = this.controls;
    const groups = [];
    for (let at = control; (at = at.parentElement?.closest("fieldset, [role$=group]"));)
      groups.push(at);
    return [control, ...groups].flatMap(namesOf).map(letters);
  }

  /** Whether the control that has this field's name still means what it did in training. */
  get #isSame() {
    const [control] = this.controls;
    if (!control || typeOf(control) !== this.type) return false;
    return !this.isLabelled || this.#labels.some((own) => own.includes(letters(this.label)));
  }

  #stillOffers(choice) {
    const shown = this.type === "select" ? [choice.label] : namesOf(choice);
    const isIt = (text) => !shown.length || shown.some((own) => letters(own) === letters(text));
    return this.options.some(([value, text]) => value === choice.value && isIt(text));
  }

  /** What has happened to the field since the ROM was trained, or null. */
  get change() {
    const [control] = this.controls;
    if (!control) return "is missing";
    if (typeOf(control) !== this.type) return "is of another type";
    if (this.isLabelled && !this.#labels.includes(letters(this.label))) return "has another label";
    if (this.type === "select" || this.type === "radio") {
      const now = this.#choices.filter((own) => own.value && !own.disabled);
      const isThere = ([value]) => !value || this.#choices.some((own) => own.value === value);
      if (!now.every((own) => this.#stillOffers(own)) || !this.options.every(isThere))
        return "has other options";
    }
    const same = ([name, value]) => control.getAttribute(name) === value;
    return Object.entries(this.attributes).every(same) ? null : "has other limits";
  }

  /** Whether a person could change the field now. A page may hide a box and style its label. */
  get isReady() {
    const isUsable = (own) =>
      isFree(own) && [own, ...(this.#choices ? own.labels : [])].some(isShown);
    return this.controls.some(isUsable) && this.#isSame;
  }

  /** Show the field and move the keyboard's focus to it. Return false if it cannot be changed. */
  takeFocus() {
    if (!this.isReady && this.#isSame && this.controls.some(isFree)) reveal(this.controls[0]);
    if (!this.isReady) return false;
    const control = this.controls.find((own) => own.checked) ?? this.controls.find(isFree);
    control.focus({ preventScroll: true });
    [control, ...control.labels].find(isShown)?.scrollIntoView({ block: "nearest" });
    return true;
  }

  get state() {
    const chosen = this.#choices?.filter((own) => own.checked || own.selected);
    return chosen?.map((own) => own.value) ?? this.controls[0]?.value;
  }

  set state(state) {
    if (this.holds(state)) return;
    const [control] = this.controls;
    const wanted = this.#choices?.find((own) => state.includes(own.value));
    if (this.type === "checkbox" || (this.type === "radio" && wanted)) {
      (wanted ?? control).click();
      wanted?.focus({ preventScroll: true });
      return;
    }
    const changed = this.controls.find((own) => own.checked) ?? control;
    if (this.type === "radio") uncheck(changed);
    else if (!this.#choices) assign(control, "value", state);
    else if (!control.multiple) control.selectedIndex = wanted?.index ?? -1;
    else this.#choices.forEach((own) => (own.selected = state.includes(own.value)));
    announce(changed);
  }

  holds(state) {
    return JSON.stringify(this.state) === JSON.stringify(state);
  }

  /** The state that "clear" gives. A slider and most menus cannot be empty, so they start again. */
  get blank() {
    const [control] = this.controls;
    if (this.type === "range") return control.defaultValue;
    if (this.type !== "select" || control.multiple) return this.#choices ? [] : "";
    const choices = this.#choices;
    const first = choices.find((own) => !own.value) ?? choices.find((own) => own.defaultSelected);
    return [(first ?? choices[0])?.value];
  }

  stateFor(value) {
    if (!this.#choices) return String(value);
    if (this.type === "select" && this.controls[0].multiple)
      return [...new Set([...this.state, value])];
    return value === null ? [] : [value];
  }

  /** Return the reason that the field cannot be given a value, or null. */
  problem(value) {
    if (!this.#isSame) return "the page has changed, so it cannot be spoken.";
    if (this.type === "checkbox") return null;
    if (this.#choices) {
      const choice = this.#choices.find((own) => own.value === value);
      return choice && isFree(choice) && this.#stillOffers(choice)
        ? null
        : "that is not on offer now.";
    }
    const [control] = this.controls;
    const [trial, text] = [control.cloneNode(), String(value)];
    if (!isFree(control)) return NOT_NOW;
    trial.value = text;
    const { rangeOverflow, rangeUnderflow, stepMismatch } = trial.validity;
    if (rangeOverflow || rangeUnderflow || stepMismatch) return trial.validationMessage;
    if (trial.value !== text) return `${text} is not allowed.`;
    const most = typeof value === "string" ? control.maxLength : -1;
    return most >= 0 && text.length > most ? `it takes at most ${most} characters.` : null;
  }

  /** Return the field's name and a state of it, in words that can be shown or read aloud. */
  describe(state = this.state) {
    const named = (value) => this.options.find(([own]) => own === value)?.[1] ?? value;
    let text = this.#choices ? state.filter(Boolean).map(named).join(", ") : state;
    if (this.type === "checkbox") text = state.length ? "yes" : "no";
    if (this.isSpelt) text = [...text].join(" ");
    if (this.type === "date" && text) {
      text = new Date(text).toLocaleDateString("en-GB", { dateStyle: "long", timeZone: "UTC" });
    }
    return `${this.title}: ${text || "empty"}`;
  }
}

export class Fields {
  #known;
  #survey = null;
  #watch = new MutationObserver(() => (this.#survey = null));

  constructor({ sections, fields, unserved }) {
    this.#watch.observe(document, { subtree: true, childList: true, attributes: true });
    this.#known = new Set([...fields, ...unserved].map(keyOf));
    this.all = fields.map((facts) => new Field(facts, () => this.#page));
    const within = (number) => this.all.filter((field) => field.section === number);
    this.sections = sections.map((own, number) => ({ ...own, fields: within(number) }));
  }

  get #page() {
    if (this.#watch.takeRecords().length || !this.#survey) this.#survey = survey();
    return this.#survey;
  }

  named(name) {
    return this.all.find((field) => (field.name || field.label) === name);
  }

  holding(control) {
    return this.all.find((field) => field.controls.includes(control));
  }

  /** Where the focus is among the fields, as a number halfway between two of their indexes. */
  placeOfFocus() {
    const isBefore = ({ controls: [control] }) =>
      control?.compareDocumentPosition(document.activeElement) & Node.DOCUMENT_POSITION_FOLLOWING;
    return this.all.findLastIndex(isBefore) + 0.5;
  }

  /** Describe each field that is not as it was when the ROM was trained. */
  changes() {
    const added = [...this.#page].filter(([key, [own]]) => !this.#known.has(key) && !own.readOnly);
    const title = (own) =>
      (own.type !== "radio" && namesOf(own)[0]) || own.name || own.id || own.type;
    return [
      ...this.all.filter((own) => own.change).map((own) => `"${own.title}" ${own.change}`),
      ...added.map(([, [own]]) => `"${title(own)}" is new`),
    ];
  }

  /** Submit a field's form as its button would, and return what to tell the speaker. */
  submit(field) {
    const form = field.controls[0]?.form;
    if (!form) return "This field is in no form, so use the page's own button.";
    // A control with a name such as "elements" would hide the form's own property.
    const own = (name) => Reflect.get(HTMLFormElement.prototype, name, form);
    const controls = Array.from(own("elements"));
    const button = controls.find((one) => one.type === "submit" && isShown(one));
    if (button && !isFree(button)) return "The page does not allow that yet.";
    const checks = !own("noValidate") && !button?.formNoValidate;
    const invalid = checks && controls.find((one) => one.willValidate && !one.validity.valid);
    if (invalid) reveal(invalid);
    if (button) button.click();
    else own("requestSubmit").call(form);
    if (!invalid) return "Submitted.";
    const title = this.holding(invalid)?.title ?? namesOf(invalid)[0] ?? invalid.name;
    return `Not submitted. ${title}: ${invalid.validationMessage}`;
  }
}
