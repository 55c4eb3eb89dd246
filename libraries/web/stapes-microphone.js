// Connects the browser's microphone to a recogniser.

import { FRAME_SAMPLES, SAMPLE_RATE } from "./stapes-abi.js";

const SILENT_FRAMES = (3 * SAMPLE_RATE) / FRAME_SAMPLES; // no working microphone is silent for 3 s
const MISSING = "No microphone was found. Plug one in, and try again.";
const REFUSED =
  "This page is not allowed to use the microphone. Allow it in the browser's settings for this " +
  "site, and in the computer's privacy settings, and try again.";
const UNUSABLE =
  "The microphone could not be started. Close any program that uses it, and try again.";
const INSECURE = "A browser gives its microphone only to pages on https:// or on localhost.";
const LOST = "The microphone was unplugged or turned off. Connect it, and start again.";
const REASONS = { NotAllowedError: REFUSED, SecurityError: REFUSED, NotFoundError: MISSING };

// The recogniser was trained on plain sound, and follows the speaker's level by itself.
const UNPROCESSED = { echoCancellation: false, noiseSuppression: false, autoGainControl: false };

/**
 * Feed the microphone to a recogniser until `stop()` is called on the result.
 *
 * `onEvent` gets each event. `onFrame` gets the samples of each 20 ms once they have been heard.
 * `onError` gets an Error if the microphone is lost. If it cannot be started, the promise is
 * rejected. The message of either error is written for the page's visitor. `onMuted` is called
 * if the microphone's first seconds have no sound at all.
 */
export async function listen(recogniser, options = {}) {
  const { onEvent, onFrame, onMuted, onError = console.error } = options;
  if (!navigator.mediaDevices) throw new Error(INSECURE);
  let stream, context;
  let listening = true;
  let silent = 0;

  function stop() {
    if (!listening) return;
    listening = false;
    stream?.getTracks().forEach((track) => track.stop());
    context?.close();
  }

  try {
    stream = await navigator.mediaDevices.getUserMedia({ audio: UNPROCESSED });
  } catch (cause) {
    throw new Error(REASONS[cause.name] ?? UNUSABLE, { cause });
  }
  stream.getAudioTracks()[0].addEventListener("ended", () => {
    stop();
    onError(new Error(LOST));
  });
  try {
    context = new AudioContext();
    await context.audioWorklet.addModule(new URL("stapes-worklet.js", import.meta.url));
    const mono = { channelCount: 1, channelCountMode: "explicit" };
    const worklet = new AudioWorkletNode(context, "stapes", mono);
    worklet.port.onmessage = ({ data: samples }) => {
      if (!listening) return;
      if (samples.some(Boolean)) silent = Infinity; // it works, so stop counting
      if (++silent === SILENT_FRAMES) onMuted?.();
      const events = recogniser.feed(samples);
      onFrame?.(samples);
      events.forEach((event) => onEvent?.(event));
    };
    // The worklet's output is silent. It is connected so that the browser keeps it running.
    context.createMediaStreamSource(stream).connect(worklet).connect(context.destination);
  } catch (cause) {
    stop();
    throw new Error(`The browser could not start listening: ${cause.message}`, { cause });
  }
  return { stop };
}
