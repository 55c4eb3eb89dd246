// Decides what each sentence does to the form, and when to ask about it first.

const ANSWER_MS = 15000;
const HASTY_MS = 3000;
const MOST_UNDONE = 200;
const REFUSED = "The page did not allow that.";
// A sentence is obeyed with no question if its value's confidence is at least this.
const SURE_VALUE = 0.9;
// Two sounds in a row that were not understood, within this time, suggest that others are talking.
const TALK_MS = 30000;

export class Dialogue {
  isAsleep = false;
  /** Whether the last sentence was "what can I say". */
  wantsHelp = false;

  #fields;
  #rom;
  #place; // the served field that was in focus last
  #hasFocus = true; // false while the focus is in a control that cannot be spoken
  #question = null;
  #history = [];
  #latest = null; // the last entry, for as long as the focus stays in its field
  #misses = []; // when the last two sounds were not understood, since the last one that was

  constructor(fields, rom) {
    this.#fields = fields;
    this.#rom = rom;
    this.#place = fields.all[0];
  }

  /** The field that a value by itself goes to, or null. */
  get focus() {
    return this.#hasFocus && this.#place.isReady ? this.#place : null;
  }

  get section() {
    return this.#fields.sections[this.#place.section];
  }

  get sections() {
    return this.#fields.sections;
  }

  get isAsking() {
    return Boolean(this.#question);
  }

  /** The name of the set to listen in. */
  get set() {
    return this.isAsleep ? this.#rom.sets.at(-1).name : this.#place.set;
  }

  begin() {
    this.isAsleep = false;
    this.followPage();
    return this.#go(this.#place);
  }

  followFocus(target) {
    const field = this.#fields.holding(target);
    if (!field && !target?.matches?.("input, select, textarea, [contenteditable]")) return;
    if (field !== this.#place || !this.#hasFocus) this.#moveTo(field);
  }

  /** If the page has hidden the field in focus, as it does to show another step, find another. */
  followPage() {
    const shown = !this.#place.isReady && this.#fields.all.find((field) => field.isReady);
    if (shown) this.#moveTo(this.section.fields.find((field) => field.isReady) ?? shown);
  }

  forgetQuestion() {
    this.#question = null;
  }

  /** Give a question its whole time, from now. */
  waitAgain() {
    if (this.#question) this.#question.until = performance.now() + ANSWER_MS;
  }

  /** Drop a question that has gone unanswered for too long, and return whether there was one. */
  expire() {
    const isLate = performance.now() > this.#question?.until;
    if (isLate) this.forgetQuestion();
    return isLate;
  }

  /** Act on an event, and return what to tell the speaker, if anything. */
  hear({ word, slots, confidence, confidences }) {
    this.expire();
    const [name, value] =
      Object.entries((word && slots) || {}).find(([own]) => own !== "@field") ?? [];
    const isSure = name && confidence >= this.#rom.form.sure && confidences[name] >= SURE_VALUE;
    const isAmidTalk = this.#misses.length === 2 && performance.now() - this.#misses[0] < TALK_MS;
    this.#misses = isSure ? [] : [...this.#misses.slice(-1), performance.now()];
    if (!name) return null;
    if (this.isAsleep) return isSure && value === "start listening" ? this.begin() : null;
    const question = this.#question;
    if (question && (word === "yes" || word === "no")) {
      const isClear = confidence >= this.#rom.form.sureAnswer;
      if (word === "yes" && !isClear) return `${question.text} Please say it again.`;
      this.#misses = [];
      this.forgetQuestion();
      return word === "yes" ? question.act() : "Nothing was done.";
    }
    const plan = this.#plan(name, value, word, slots["@field"]);
    if (typeof plan === "string") return isSure ? plan : null;
    this.forgetQuestion();
    this.wantsHelp = false;
    const isDoubtful = !isSure || (isAmidTalk && plan.isUnlabelled);
    const text = plan.ask ?? (isDoubtful ? `Did you say ${plan.about ?? word}?` : null);
    if (!text) return plan.act();
    this.#question = { ...plan, text };
    this.waitAgain();
    return text;
  }

  /**
   * Return the reason for doing nothing, or else `act`. That comes with `ask` if it always needs a
   * question, and with `isUnlabelled` if it changes a field whose label may not have been said.
   */
  #plan(name, value, word, number) {
    const named = (own) => this.#fields.all[number] ?? this.#fields.named(own);
    if (name === "@focus") return { act: () => this.#go(named(value)) };
    if (name === "@value") return this.#entry(this.focus, value, word, true);
    if (name !== "@command") {
      // The first field's set gives that field's name even to a value that is said by itself.
      const mayBeAlone = [named(name), this.#place].every((own) => own === this.#fields.all[0]);
      return this.#entry(named(name), value, word, mayBeAlone);
    }
    const { focus } = this;
    switch (value) {
      case "yes":
      case "no":
        if (focus?.type !== "checkbox") return "There is no question to answer.";
        return this.#entry(focus, value === "yes" ? focus.sent : null, word, true);
      case "next":
      case "back":
        return { act: () => this.#step(value === "next") };
      case "clear":
        if (!focus) return "No field is in focus.";
        return { act: () => this.#enter(focus, focus.blank), isUnlabelled: true };
      case "undo":
        return { act: () => this.#undo(), isUnlabelled: true };
      case "submit":
        return { ask: "Submit the form?", act: () => this.#fields.submit(this.#place) };
      case "what can i say":
        return { act: () => this.#help() };
      case "stop listening":
        return { act: () => this.#sleep() };
      default:
        return "Already listening.";
    }
  }

  #entry(field, value, word, isAlone) {
    if (!field) return "No field is in focus.";
    const words = word.split(" ");
    const latest = this.#latest?.field === field && field.holds(this.#latest.after) && this.#latest;
    let isUnclear = false;
    if (field.isSpelt) {
      // Characters with no label are added, as typed ones are. If they do not fit, they may be a
      // correction. If some are waiting for a "yes", these may be the rest of them. "Oh" between
      // letters and digits may be either.
      const isBare = words.length === value.length;
      const goesOn = latest && isBare;
      isUnclear = goesOn && Boolean(field.problem(latest.after + value));
      isUnclear ||= isBare && this.#question?.field === field && this.#question.value !== value;
      isUnclear ||= words.includes("O") && /\dO|O\d/i.test(value);
      if (goesOn && !field.problem(latest.after + value)) value = latest.after + value;
    } else if (typeof value === "number") {
      // This may be the rest of a number that had a pause in it.
      isUnclear = isAlone && latest && performance.now() - latest.time < HASTY_MS;
    }
    isUnclear ||= isAlone && !this.#hasFocus;
    const problem = field.problem(value);
    if (problem) return `${field.title}: ${problem}`;
    const about = field.describe(field.stateFor(value));
    const act = () => field.problem(value) ?? this.#enter(field, field.stateFor(value));
    return {
      field,
      value,
      about,
      act,
      isUnlabelled: isAlone,
      ask: isUnclear ? `Did you mean ${about}?` : null,
    };
  }

  #enter(field, state) {
    if (!field.takeFocus()) return `${field.title} cannot be changed now.`;
    this.#moveTo(field);
    const [before, isNew] = [field.state, !field.holds(state)];
    field.state = state;
    if (isNew && field.holds(before)) return `${REFUSED} ${field.describe()}.`;
    this.#latest = { field, before, after: field.state, time: performance.now() };
    if (!field.holds(before))
      this.#history = [...this.#history.slice(1 - MOST_UNDONE), this.#latest];
    return `${field.describe()}.`;
  }

  /** Something that was typed since an entry is not undone with it. */
  #undo() {
    const index = this.#history.findLastIndex(({ field, after }) => field.holds(after));
    if (index < 0) return "There is nothing to undo.";
    const { field, before, after } = this.#history[index];
    if (!field.takeFocus()) return `${field.title} cannot be changed now.`;
    this.#moveTo(field);
    field.state = before;
    this.#history.length = index;
    const previous = this.#history.at(-1);
    this.#latest = previous?.field === field ? previous : null;
    return `${field.holds(after) ? REFUSED : "Undone."} ${field.describe()}.`;
  }

  #step(isForwards) {
    const { all } = this.#fields;
    const at = this.#hasFocus ? all.indexOf(this.#place) : this.#fields.placeOfFocus();
    const others = all.filter((_, index) => (isForwards ? index > at : index < at));
    const field = (isForwards ? others : others.reverse()).find((own) => own.takeFocus());
    if (field) return this.#go(field);
    return isForwards
      ? 'That is the last field. Say "submit" to finish.'
      : "That is the first field.";
  }

  #go(field) {
    const { fields } = this.#fields.sections[field.section];
    const found = (field === fields[0] ? fields : [field]).find((own) => own.takeFocus());
    if (!found) return `${field.title} cannot be changed now.`;
    this.#moveTo(found);
    return `${found.describe()}.`;
  }

  #moveTo(field) {
    this.forgetQuestion();
    this.#hasFocus = Boolean(field);
    this.#place = field ?? this.#place;
    this.#latest = null;
  }

  #help() {
    this.wantsHelp = true;
    const labels = this.section.fields
      .filter((own) => own.say && own.isReady)
      .map((own) => own.say);
    const value = this.focus ? `For ${this.focus.title}, say ${this.focus.hint}. ` : "";
    return `${value}You can also say: ${[...labels, "next", "back", "undo", "submit"].join(", ")}.`;
  }

  #sleep() {
    this.isAsleep = true;
    return "Paused.";
  }
}
