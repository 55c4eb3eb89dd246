// Converts sound at any sample rate to the recogniser's, with a windowed sinc filter.
// Not every browser can connect a microphone to an AudioContext of another rate.

import { SAMPLE_RATE } from "./stapes-abi.js";

const CROSSINGS = 32; // on each side; this keeps 7.3 kHz, and removes what lies above 8.7 kHz
const PHASES = 512; // the entries of KERNEL from one zero crossing to the next

const KERNEL = Float32Array.from({ length: CROSSINGS * PHASES + 1 }, (_, at) => {
  const angle = (Math.PI * at) / PHASES;
  const edge = angle / CROSSINGS;
  const blackman = 0.42 + 0.5 * Math.cos(edge) + 0.08 * Math.cos(2 * edge);
  return at ? (blackman * Math.sin(angle)) / angle : 1;
});

export class Resampler {
  #step; // the input samples from one output sample to the next
  #spacing; // the input samples from one zero crossing to the next
  #kept; // the input that later output still depends on
  #centre; // the place of the next output sample in #kept

  constructor(rate) {
    this.#step = rate / SAMPLE_RATE;
    this.#spacing = Math.max(this.#step, 1);
    this.#centre = Math.ceil(CROSSINGS * this.#spacing);
    this.#kept = new Array(this.#centre).fill(0);
  }

  /** Take the next samples, from -1 to 1, and return the 16-bit samples that they complete. */
  convert(sound) {
    const [kept, reach, output] = [this.#kept, CROSSINGS * this.#spacing, []];
    const stride = PHASES / this.#spacing;
    for (const sample of sound) kept.push(sample);
    for (; this.#centre + reach < kept.length; this.#centre += this.#step) {
      let sum = 0;
      for (let at = Math.ceil(this.#centre - reach); at < this.#centre + reach; at++) {
        sum += kept[at] * KERNEL[Math.round(Math.abs(at - this.#centre) * stride)];
      }
      output.push(Math.max(-32768, Math.min(32767, Math.round((32768 * sum) / this.#spacing))));
    }
    this.#centre -= kept.splice(0, Math.max(Math.floor(this.#centre - reach) - 1, 0)).length;
    return Int16Array.from(output);
  }
}
