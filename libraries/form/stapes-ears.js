// The two ways in which a form hears: the browser's microphone, and a board on a serial port.
//
// Each has `start({onEvent, onError, onMuted})`, `stop()` and `enter(set)`. After `deafen()` it
// reports nothing until `hearAgain()`, which also forgets whatever was heard before.

import { listen } from "./stapes.js";

const BAUD = 9600; // this matters only for an adapter on the board's UART
const PING_MS = 1000;
const MOST_UNANSWERED = 5;
const MUTED = "The microphone gives no sound. Is it muted?";
const KEPT = "Everything that was entered is still here.";
const NONE_CHOSEN = "No board was chosen.";
const BUSY = "The board's port could not be opened. Close any program that uses it, and try again.";
const SILENT =
  "The board does not answer. Flash this form's ROM with `stapes flash`, and try again.";
const OTHER_ROM = "The board holds another ROM. Flash this form's ROM with `stapes flash`.";
const UNPLUGGED = `The board was unplugged, or has stopped answering. ${KEPT}`;

export function microphone(recogniser) {
  let listening = null;
  let deaf = false;
  return {
    async start({ onEvent, onError, onMuted }) {
      recogniser.tune({ mode: "word", sensitivity: recogniser.rom.form.sensitivity });
      recogniser.reset();
      const gate = { feed: (samples) => (deaf ? [] : recogniser.feed(samples)) };
      listening = await listen(gate, { onEvent, onError, onMuted: () => onMuted(MUTED) });
    },
    stop: () => listening?.stop(),
    enter(set) {
      if (set !== recogniser.activeSet) recogniser.enter(set);
    },
    deafen() {
      deaf = true;
    },
    hearAgain() {
      recogniser.reset();
      deaf = false;
    },
  };
}

async function* linesOf(reader) {
  const decoder = new TextDecoder();
  for (let rest = "", chunk; !(chunk = await reader.read()).done;) {
    const lines = (rest + decoder.decode(chunk.value, { stream: true })).split(/\r?\n/);
    rest = lines.pop().slice(-1024);
    yield* lines;
  }
}

/** Return the event of a `sentence` line, or null if noise on the wire has damaged it. */
function eventOf(percent, json) {
  try {
    const { words, slots, confidences } = JSON.parse(json);
    for (const name of Object.keys(confidences)) confidences[name] /= 100;
    return { word: words, slots, confidences, confidence: percent / 100 };
  } catch {
    return null;
  }
}

export function board({ rom }) {
  let port, reader, writer, pings;
  let [active, wanted] = [null, rom.sets[0].name];
  let deaf = false;
  let unanswered = 0;
  let closing = null;

  // A write fails only if the port has gone, and the reader reports that.
  const send = (...lines) =>
    writer?.write(new TextEncoder().encode(lines.join("\r\n") + "\r\n")).catch(() => {});

  function enter(set) {
    wanted = set;
    if (active !== set) send(`set ${(active = set)}`);
  }

  function hearAgain() {
    send("listen", `set ${(active = wanted)}`);
    deaf = false;
  }

  /** Read the board's lines until it is lost. `ready` is called once it has proved to be right. */
  async function follow(ready, onEvent) {
    let isRight = false;
    for await (const line of linesOf(reader)) {
      const [kind, second, third] = line.split(" ");
      unanswered = kind === "ok" ? 0 : unanswered;
      if (kind === "error" && ["ready", "info"].includes(second)) return `The board says: ${line}`;
      if (kind === "ready") {
        isRight = false;
        send("info");
      } else if (kind === "ok" && second === "info") {
        if (parseInt(/ rom=(\w+)/.exec(line)?.[1], 16) !== rom.crc) return OTHER_ROM;
        isRight = true;
        send("mode word", `sensitivity ${rom.form.sensitivity}`);
        if (!deaf) hearAgain();
        ready();
      } else if (isRight && (kind === "sentence" || kind === "nomatch")) {
        if (kind === "sentence") active = rom.sets[0].name;
        const event = kind === "sentence" && eventOf(third, line.slice(line.indexOf("{")));
        if (!deaf) onEvent(event || { word: null });
        enter(wanted);
      }
    }
    return isRight ? UNPLUGGED : SILENT;
  }

  return {
    async start({ onEvent, onError }) {
      const fail = (message) => (cause) => Promise.reject(new Error(message, { cause }));
      port = await navigator.serial.requestPort().catch(fail(NONE_CHOSEN));
      await port.open({ baudRate: BAUD }).catch(fail(BUSY));
      [reader, writer] = [port.readable.getReader(), port.writable.getWriter()];
      send("", "info");
      pings = setInterval(
        () => (++unanswered > MOST_UNANSWERED ? reader.cancel() : send("ping")),
        PING_MS,
      );
      await new Promise((resolve, reject) => {
        let report = reject;
        const ready = () => resolve((report = onError));
        follow(ready, onEvent)
          .catch(() => UNPLUGGED)
          .then((problem) => closing || report(new Error(problem)));
      });
    },
    stop() {
      clearInterval(pings);
      deaf = true;
      const close = async () => {
        await send("sensitivity 0", "listen");
        await Promise.allSettled([reader?.cancel(), writer?.close()]);
        await port?.close().catch(() => {});
      };
      return (closing ??= close());
    },
    enter,
    deafen() {
      deaf = true;
      send("pause");
    },
    hearAgain,
  };
}
