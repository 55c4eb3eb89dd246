// Runs on the browser's audio thread, and sends the page the microphone's sound in frames of 20 ms.

import { FRAME_SAMPLES } from "./stapes-abi.js";
import { Resampler } from "./stapes-resampler.js";

class Capture extends AudioWorkletProcessor {
  #resampler = new Resampler(sampleRate);
  #frame = new Int16Array(FRAME_SAMPLES);
  #filled = 0;

  process([[sound = []]]) {
    for (const sample of this.#resampler.convert(sound)) {
      this.#frame[this.#filled++] = sample;
      if (this.#filled === FRAME_SAMPLES) {
        this.port.postMessage(this.#frame);
        this.#filled = 0;
      }
    }
    return true;
  }
}

registerProcessor("stapes", Capture);
