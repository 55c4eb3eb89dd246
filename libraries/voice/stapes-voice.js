// Speaks with one of the computer's own voices. An online voice would send the page's words away.

const ECHO_MS = 350; // the room still rings with the voice for this long
const START_MS = 2500;
const LONGEST_MS = 15000;

let latest = null;

const wait = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
const voices = () => globalThis.speechSynthesis?.getVoices() ?? [];

voices(); // a browser starts to load its voices when it is first asked for them

/** Say some text. Once the room is quiet again, resolve to whether a voice said it. */
export async function speak(text, rate = 0.85) {
  const english = voices().filter((own) => own.localService && /^en/i.test(own.lang));
  if (!globalThis.speechSynthesis || (voices().length && !english.length)) return false;
  const utterance = Object.assign(new SpeechSynthesisUtterance(text), { lang: "en", rate });
  if (english.length) utterance.voice = english.find((own) => own.default) ?? english[0];
  const spoke = await new Promise((resolve) => {
    // Some browsers never report the end, or never start.
    let limit = setTimeout(resolve, START_MS, false);
    utterance.onstart = () => {
      clearTimeout(limit);
      limit = setTimeout(resolve, LONGEST_MS, true);
    };
    utterance.onend = () => resolve(true);
    utterance.onerror = () => resolve(false);
    hush();
    speechSynthesis.speak(utterance);
    latest = utterance;
  });
  if (latest === utterance) hush();
  await wait(ECHO_MS);
  return spoke;
}

export function hush() {
  globalThis.speechSynthesis?.cancel();
}
