// The two ways in which the coach's page hears a reader: the browser's microphone, and a board.
//
// Each has `start(onEvent, onError)` and `stop()`. After `deafen()`, and at first, it reports
// nothing until `readFrom(index)`, which also forgets whatever was heard before.

import { listen } from "./stapes.js";

const MUTED = "The microphone gives no sound. Ask a grown-up to turn it on.";
const GONE = "The board is not answering. Ask a grown-up to start `stapes coach` again.";
const POLL_MS = 80;

export function microphone(recogniser) {
  let listening = null;
  let deaf = true;
  return {
    async start(onEvent, onError) {
      const onMuted = () => onError(new Error(MUTED));
      const gate = { feed: (samples) => (deaf ? [] : recogniser.feed(samples)) };
      listening = await listen(gate, { onEvent, onMuted, onError });
    },
    stop() {
      deaf = true;
      listening?.stop();
    },
    deafen() {
      deaf = true;
    },
    readFrom(index) {
      recogniser.reset();
      recogniser.readFrom(index);
      deaf = false;
    },
  };
}

export function board() {
  let session = null;
  let deaf = true;
  let wanted = null;

  async function poll(own, onEvent) {
    while (session === own) {
      const request = wanted ?? {};
      wanted = null;
      const response = await fetch("board", { method: "POST", body: JSON.stringify(request) });
      for (const event of await response.json()) {
        if (session === own && !deaf && !wanted) onEvent(event);
      }
      await new Promise((resolve) => setTimeout(resolve, POLL_MS));
    }
  }

  return {
    async start(onEvent, onError) {
      poll((session = {}), onEvent).catch((cause) => onError(new Error(GONE, { cause })));
    },
    stop() {
      session = null;
      deaf = true;
    },
    deafen() {
      deaf = true;
    },
    readFrom(index) {
      wanted = { readFrom: index };
      deaf = false;
    },
  };
}
