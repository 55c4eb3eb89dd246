// Chooses how to help someone who reads a story, as a patient adult would.
// firmware/stapes/coach.py has the same rules for a board, and a test holds the two together.

import { MOST_ASKED, MOST_SILENCES, MOST_TRIES, VERDICTS } from "./stapes-abi.js";

/**
 * Keeps each word's best verdict in one reading of `recogniser.rom.story`, and gives advice.
 *
 * Advice has a `kind`, which is "again", "supply", "go on", "rest" or "done", and the `index` of
 * the word at which to start the recogniser after acting on it.
 */
export class Coach {
  #story;
  #verdicts;
  #tries = new Map();
  #supplied = new Set();
  #asking = []; // the words of a finished sentence that are to be tried again
  #resume = 0;
  #silences = 0;

  constructor(story) {
    this.#story = story;
    this.#verdicts = new Uint8Array(story.length);
  }

  verdict(index) {
    return VERDICTS[this.#verdicts[index]];
  }

  /** Whether the reader has read a word without being told it. */
  isRight(index) {
    return this.verdict(index) === "read" && !this.#supplied.has(index);
  }

  /** Whether a word had to be supplied or was never read, unless it is a small one. */
  needsPractice(index) {
    const met = this.#verdicts[index] > 0 || this.#supplied.has(index);
    return met && !this.isRight(index) && !this.#story[index].small;
  }

  /** Take note of an event, and return any advice, or else null. */
  hear({ kind, index, verdict }) {
    if (kind === "verdict") {
      this.#silences = 0;
      this.#verdicts[index] = Math.max(this.#verdicts[index], VERDICTS.indexOf(verdict));
      if (index === this.#asking[0]) {
        return verdict === "read" ? this.#moveOn(index) : this.#help(index);
      }
    } else if (kind === "stuck") {
      const word = this.#asking[0] ?? index;
      if (++this.#silences <= MOST_SILENCES) return this.#help(word);
      this.#silences = 0;
      return { kind: "rest", index: word };
    } else if (kind === "finished" && !this.#asking.length) {
      const advice = this.#review(index);
      return advice.kind === "go on" ? null : advice; // a good reader is not interrupted
    }
    return null;
  }

  /** Give a word that the reader has asked for. It counts as supplied. */
  tell(index) {
    if (!this.isRight(index)) this.#supplied.add(index);
  }

  #help(index) {
    if (this.#tries.get(index) >= MOST_TRIES) return this.#moveOn(index);
    this.#supplied.add(index);
    return this.#try("supply", index);
  }

  #try(kind, index) {
    this.#tries.set(index, (this.#tries.get(index) ?? 0) + 1);
    return { kind, index };
  }

  #moveOn(index) {
    if (this.#asking.length) {
      this.#asking.shift();
      return this.#next();
    }
    if (this.#story[index].endsSentence) return this.#review(index);
    return { kind: "go on", index: index + 1 };
  }

  #review(last) {
    const missed = [];
    for (let at = last; at === last || (at >= 0 && !this.#story[at].endsSentence); at--) {
      if (this.needsPractice(at) && !this.#tries.has(at)) missed.unshift(at);
    }
    this.#asking = missed.slice(0, MOST_ASKED);
    this.#resume = last + 1;
    return this.#next();
  }

  #next() {
    this.#asking = this.#asking.filter((at) => this.needsPractice(at));
    if (this.#asking.length) return this.#try("again", this.#asking[0]);
    return { kind: this.#resume < this.#story.length ? "go on" : "done", index: this.#resume };
  }
}
