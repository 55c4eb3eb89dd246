// Stapes, a speech recogniser that runs in the page. No sound leaves the browser.
//
//     import { Recogniser, listen } from "./stapes.js";
//
//     const recogniser = await Recogniser.load();
//     button.onclick = () => listen(recogniser, { onEvent: (event) => console.log(event.word) });

import * as abi from "./stapes-abi.js";
import { sentenceOf } from "./stapes-sentence.js";

export { listen } from "./stapes-microphone.js";

const DAMAGED = "The ROM is damaged, or is from another release of Stapes. Export it again.";

async function download(url) {
  const response = await fetch(url);
  if (!response.ok) throw new Error(`Stapes cannot load ${url}: status ${response.status}.`);
  return response;
}

export class Recogniser {
  #engine;
  #rom;
  #names;
  #samples;
  #arena;
  #heard = 0;
  #tuning;
  #patience = abi.USUAL_PATIENCE;

  /** Load the files that `stapes export --web` wrote, from beside this one or from `folder`. */
  static async load(folder = new URL(".", import.meta.url)) {
    const base = new URL(String(folder).replace(/\/?$/, "/"), globalThis.location?.href);
    const [wasm, image, rom] = await Promise.all([
      download(new URL("stapes.wasm", base)).then((response) => response.arrayBuffer()),
      download(new URL("stapes-rom.bin", base)).then((response) => response.arrayBuffer()),
      download(new URL("stapes-rom.json", base)).then((response) => response.json()),
    ]);
    return Recogniser.from({ wasm, image, rom });
  }

  /** Make a recogniser from the bytes of stapes.wasm and stapes-rom.bin, and the parsed JSON. */
  static async from({ wasm, image, rom }) {
    const { instance } = await WebAssembly.instantiate(wasm);
    return new Recogniser(instance.exports, new Uint8Array(image), rom);
  }

  constructor(engine, image, rom) {
    const memory = engine.memory.buffer;
    this.#names = [...rom.words, ...rom.passwords];
    if (image.length > engine.imageRoom()) throw new Error(DAMAGED);
    new Uint8Array(memory, engine.imageAt()).set(image);
    const header = new DataView(memory, engine.imageAt());
    const started = engine.start(image.length, rom.layout, abi.MODES[rom.mode], this.#names.length);
    // A cache may have kept the names of one export and the image of another.
    if (!started || header.getUint32(abi.H_CRC, true) !== rom.crc) throw new Error(DAMAGED);
    this.#engine = engine;
    this.#rom = rom;
    this.#samples = new Int16Array(memory, engine.samplesAt(), engine.samplesRoom());
    this.#arena = new Uint8Array(
      memory,
      engine.arenaAt(),
      header.getUint16(abi.H_ARENA_BYTES, true),
    );
    this.#tuning = { mode: rom.mode, sensitivity: 0, strictness: "strict" };
  }

  /** What stapes-rom.json says of the ROM: its `name`, `words`, `passwords`, `sets` and `story`. */
  get rom() {
    return this.#rom;
  }

  /** The name of the set that is active, or is about to be. */
  get activeSet() {
    const entering = this.#arena[abi.A_ENTER];
    return this.#rom.sets[entering ? entering - 1 : this.#arena[abi.A_SET]].name;
  }

  /** Whether an utterance is under way. */
  get speaking() {
    return this.#arena[abi.A_SPEECH] > 0;
  }

  /** The energy in each frequency band of the latest 20 ms, in units of 0.5 dB, lowest first. */
  get bands() {
    return new Uint8Array(this.#engine.memory.buffer, this.#engine.bands(), abi.BANDS).slice();
  }

  /** The current `mode`, `sensitivity` and `strictness`. */
  get tuning() {
    return { ...this.#tuning };
  }

  /** Change the settings that are given. If one is not allowed, throw and change none. */
  tune(changes) {
    const wanted = this.tuning;
    for (const name of Object.keys(wanted)) wanted[name] = changes[name] ?? wanted[name];
    const problem = this.#apply(wanted);
    if (problem) {
      this.#apply(this.#tuning);
      throw new RangeError(problem);
    }
    this.#tuning = wanted;
  }

  #apply({ mode, sensitivity, strictness }) {
    const engine = this.#engine;
    if (!Object.hasOwn(abi.MODES, mode)) {
      return `There is no mode "${mode}": choose from ${Object.keys(abi.MODES).join(", ")}.`;
    }
    if (!engine.setMode(abi.MODES[mode])) return "This ROM holds no passwords.";
    if (sensitivity !== (sensitivity | 0) || !engine.setSensitivity(sensitivity)) {
      const most = abi.MAX_SENSITIVITY;
      return `The sensitivity is a whole number from -${most} to ${most}.`;
    }
    if (!Object.hasOwn(abi.STRICTNESS, strictness)) {
      const levels = Object.keys(abi.STRICTNESS).join(", ");
      return `There is no strictness "${strictness}": choose from ${levels}.`;
    }
    engine.setStrictness(abi.STRICTNESS[strictness]);
    return null;
  }

  /** Listen for the words of the set with this name, from within the next 40 ms of sound. */
  enter(name) {
    const names = this.#rom.sets.map((set) => set.name);
    if (!this.#engine.enter(names.indexOf(name))) {
      throw new RangeError(`The ROM has no set "${name}": choose from ${names.join(", ")}.`);
    }
  }

  /** Follow the reader of the ROM's story from the word with this index, within the next 40 ms. */
  readFrom(index) {
    const words = this.#story().length;
    if (!(Number.isInteger(index) && index >= 0 && index <= words)) {
      throw new RangeError(`The story's words are numbered from 0 to ${words - 1}.`);
    }
    this.#arena.set([(index + 1) & 255, (index + 1) >> 8], abi.A_READ_FROM);
  }

  /** Set how many seconds a reader may make no progress before being reported as stuck. */
  setPatience(seconds) {
    const most = (255 * abi.PATIENCE_UNIT_MS) / 1000;
    this.#story();
    if (!(seconds >= 1 && seconds <= most)) {
      throw new RangeError(`The patience is from 1 to ${most} seconds.`);
    }
    this.#patience = Math.round((1000 * seconds) / abi.PATIENCE_UNIT_MS);
    this.#arena[abi.A_PATIENCE] = this.#patience;
  }

  #story() {
    if (!this.#rom.story) throw new RangeError("This ROM holds no story.");
    return this.#rom.story;
  }

  /** Forget all sound, restart the clock and return to the first set. The tuning is kept. */
  reset() {
    this.#engine.reset();
    this.#heard = 0;
    if (this.#rom.story) this.#arena[abi.A_PATIENCE] = this.#patience;
  }

  /** Hear an Int16Array of any length, mono at 16 kHz, and return the events that it causes. */
  feed(samples) {
    if (!(samples instanceof Int16Array)) throw new TypeError("The samples must be an Int16Array.");
    const events = [];
    for (let at = 0; at < samples.length;) {
      const block = samples.subarray(at, at + this.#samples.length);
      this.#samples.set(block);
      const used = this.#engine.feed(block.length);
      at += used;
      this.#heard += used;
      const kind = this.#engine.eventKind();
      if (kind in abi.KINDS) {
        const time = this.#heard / abi.SAMPLE_RATE;
        events.push({ time, kind: abi.KINDS[kind], ...this.#details(kind) });
      }
    }
    return events;
  }

  /** Add enough silence to end the last word of a recording, and return the events. */
  finish(lastSample = 0) {
    const silence = new Int16Array(this.#rom.closingSamples).fill(lastSample);
    const timed = [abi.KINDS[abi.EVENT_TIMEOUT], abi.KINDS[abi.EVENT_STUCK]];
    return this.feed(silence).filter((event) => !timed.includes(event.kind));
  }

  #details(kind) {
    if (kind === abi.EVENT_TIMEOUT) return { word: null, set: this.activeSet };
    if (this.#rom.story) {
      const number = (this.#arena[abi.A_BEST] << 8) | this.#arena[abi.A_CONFIDENCE];
      const verdict = kind === abi.EVENT_VERDICT ? abi.VERDICTS[number & abi.VERDICT_MASK] : null;
      return { word: null, index: number >> abi.VERDICT_BITS, verdict };
    }
    const matched = kind === abi.EVENT_WORD;
    const index = this.#engine.eventBest();
    const payload = this.#arena.subarray(abi.A_PAYLOAD);
    const { text, ...slots } = sentenceOf(this.#rom.symbols, matched, index, payload) ?? {};
    const best = text ?? this.#names[index] ?? "";
    return {
      word: matched ? best : null,
      best,
      confidence: this.#engine.eventScore() / 255,
      ...slots,
    };
  }
}
