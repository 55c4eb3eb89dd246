// The page of `stapes coach`. The story is only ever put into the page as text.

import { board, microphone } from "./coach-ears.js";
import { hush, speak } from "./stapes-voice.js";
import { Coach } from "./stapes-coach.js";
import { Recogniser } from "./stapes.js";

const NO_VOICE = "This computer has no voice of its own, so a grown-up must say the words.";

const part = (id) => document.getElementById(id);

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function showProblem(text) {
  part("problem").textContent = text ?? "";
  part("problem").hidden = !text;
}

/** Counts the time in which the reader was reading, from the first word to the latest. */
class Clock {
  #ms = 0;
  #since = null;
  #begun = false;

  run() {
    this.#since = performance.now();
  }

  /** Count the time up to now. Time before the first word does not count. */
  tick(progressed) {
    if (this.#since === null) return;
    if (this.#begun) this.#ms += performance.now() - this.#since;
    this.#begun ||= progressed;
    this.run();
  }

  stop() {
    this.#since = null;
  }

  get minutes() {
    return this.#ms / 60000;
  }
}

class Lesson {
  #story;
  #ears;
  #spans = [];
  #coach;
  #clock;
  #place = 0;
  #held = null; // the word that the reader has been asked for
  #listening = false;
  #turn = 0; // this rises whenever an unfinished prompt must not go on to listen

  constructor(story, ears) {
    this.#story = story;
    this.#ears = ears;
    let paragraph = null;
    story.forEach(({ text }, index) => {
      paragraph ??= part("story").appendChild(element("p"));
      const shown = text.trimEnd();
      const span = element("span", { className: "word", onclick: () => this.#tell(index) }, shown);
      this.#spans.push(span);
      paragraph.append(span, text.slice(shown.length));
      if (text.endsWith("\n")) paragraph = null;
    });
    part("start").onclick = () => (this.#listening ? this.#rest() : this.#start());
    part("help").onclick = () => this.#tell(this.#place);
    part("finish").onclick = () => this.#finish();
    part("again").onclick = () => this.#begin();
    this.#begin();
  }

  #begin() {
    this.#coach = new Coach(this.#story);
    this.#clock = new Clock();
    this.#held = null;
    this.#spans.forEach((span) => (span.className = "word"));
    part("result").hidden = true;
    part("story").hidden = part("controls").hidden = false;
    this.#moveTo(0);
    this.#showControls("Press the green button, and read out loud.", "Start");
  }

  #showControls(message, label) {
    part("message").textContent = message;
    part("start").textContent = label;
    part("start").disabled = false;
    part("start").classList.toggle("listening", this.#listening);
    part("help").disabled = !this.#listening;
    part("finish").disabled = label === "Start";
  }

  async #start() {
    showProblem(null);
    part("start").disabled = part("finish").disabled = true;
    const onError = (error) => {
      this.#rest();
      showProblem(error.message);
    };
    try {
      await this.#ears.start((event) => this.#hear(event), onError);
    } catch (error) {
      this.#showControls("Ask a grown-up for help.", part("start").textContent);
      showProblem(error.message);
      return;
    }
    this.#listening = true;
    this.#showControls("I am listening.", "Pause");
    this.#listenFrom(Math.min(this.#place, this.#story.length - 1));
  }

  #stop() {
    this.#listening = false;
    this.#turn++;
    this.#ears.stop();
    this.#clock.stop();
    hush();
  }

  #rest() {
    this.#stop();
    this.#showControls("Press the green button when you are ready.", "Go on");
  }

  #listenFrom(index) {
    this.#moveTo(index);
    this.#ears.readFrom(index);
    this.#clock.run();
  }

  #moveTo(index) {
    this.#spans[this.#place]?.classList.remove("here");
    this.#place = index;
    this.#spans[index]?.classList.add("here");
    this.#spans[index]?.scrollIntoView({ block: "nearest" });
  }

  #hear(event) {
    if (event.kind === "place" && event.index !== this.#place) {
      this.#clock.tick(true);
      this.#moveTo(event.index);
    }
    const advice = this.#coach.hear(event);
    if (event.kind === "verdict") {
      this.#mark(event.index);
      if (event.index === this.#held) this.#hold(null, "I am listening.");
    }
    if (advice) this.#follow(advice);
  }

  /** Only credit is shown while the reader reads, because blame may yet be corrected. */
  #mark(index) {
    const passed = this.#coach.verdict(index) === "read" || this.#story[index].small;
    this.#spans[index].classList.toggle("read", passed);
  }

  #hold(index, message) {
    this.#spans[this.#held]?.classList.remove("asked");
    this.#held = index;
    this.#spans[index]?.classList.add("asked");
    part("message").textContent = message;
  }

  #follow({ kind, index }) {
    if (kind === "done") return this.#finish();
    if (kind === "rest") {
      this.#moveTo(index);
      return this.#rest();
    }
    if (kind === "supply") return this.#supply(index);
    if (kind === "again") {
      this.#hold(index, "Try this word again.");
      return this.#prompt("Try this word again.", index);
    }
    this.#hold(null, "Keep going!");
    return this.#listenFrom(index);
  }

  #supply(index) {
    const { word } = this.#story[index];
    this.#hold(index, `This word is “${word}”. Now you say it.`);
    this.#prompt(word, index);
  }

  /** Say a word that the reader has tapped, and then listen from where the reader was. */
  #tell(index) {
    const word = this.#story[index]?.word;
    if (!word) return;
    if (this.#listening) {
      this.#coach.tell(index);
      if (index === this.#place) this.#supply(index);
      else this.#prompt(word, Math.min(this.#place, this.#story.length - 1));
    } else {
      speak(word);
    }
  }

  /** Speak without listening, so that the voice is never taken for the reader's. */
  async #prompt(text, index) {
    const turn = ++this.#turn;
    this.#ears.deafen();
    this.#clock.tick(false);
    this.#clock.stop();
    this.#moveTo(index);
    const spoke = await speak(text);
    if (turn !== this.#turn) return;
    showProblem(spoke ? null : NO_VOICE);
    this.#listenFrom(index);
  }

  #finish() {
    this.#stop();
    const indexes = [...this.#story.keys()];
    const right = indexes.filter((at) => this.#coach.isRight(at)).length;
    const missed = indexes.filter((at) => this.#coach.needsPractice(at));
    const words = missed.map((at) => this.#story[at].word);
    const distinct = [...new Map(words.map((word) => [word.toLowerCase(), word])).values()];
    const { minutes } = this.#clock;
    part("right").textContent = right;
    // The clock starts when the first word ends, so that word is left out of the rate.
    part("rate").textContent = minutes ? Math.round(Math.max(right - 1, 0) / minutes) : 0;
    part("practice").hidden = !distinct.length;
    part("perfect").hidden = distinct.length > 0 || !right;
    part("practise").replaceChildren(
      ...distinct.map((word) =>
        element("li", {}, element("button", { onclick: () => speak(word) }, word)),
      ),
    );
    showProblem(null);
    part("story").hidden = part("controls").hidden = true;
    part("result").hidden = false;
    part("message").textContent = right ? "Well done!" : "Let us try another time.";
  }
}

try {
  const recogniser = await Recogniser.load();
  const { story, onBoard, sensitivity } = recogniser.rom;
  recogniser.tune({ sensitivity });
  new Lesson(story, onBoard ? board() : microphone(recogniser));
} catch (error) {
  part("message").textContent = "Ask a grown-up for help.";
  showProblem(error.message);
}
