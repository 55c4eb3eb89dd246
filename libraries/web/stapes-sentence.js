// Turns the engine's answer under a grammar into text and slots, as firmware/stapes/sentence.py
// does. Nothing is decided here: the numbers in the arena are only looked up in the symbol table.

import * as abi from "./stapes-abi.js";
import { formSlots } from "./stapes-form-slots.js";

const field = (record, shift, bits) => (record >>> shift) & ((1 << bits) - 1);

/** Return the `text`, `slots` and `confidences`, or null if the event is about a plain word. */
export function sentenceOf(symbols, matched, index, payload) {
  const count = payload[abi.P_WORDS];
  // Where no path reached a sentence's end, `index` is left over from an earlier event.
  if (!symbols || (!symbols.grammars.includes(index) && (matched || count))) return null;
  const words = symbols.words.split(" ");
  const text = Array.from(payload.subarray(abi.P_WORDS + 1).subarray(0, count), (at) => words[at])
    .filter((word) => word !== abi.WILDCARD)
    .map((word) => word.replaceAll(abi.JOINER, " "))
    .join(" ");
  const start = payload.byteOffset + abi.P_SLOTS;
  const records = new Uint32Array(payload.buffer, start, payload[abi.P_SLOT_COUNT]);
  const found = slotsOf(symbols, words, records);
  return { text, ...(symbols.form ? formSlots(symbols.form, found) : found) };
}

// Slots are gathered in maps, because a slot may have any name, even `__proto__`.
function slotsOf(symbols, words, records) {
  const places = symbols.names.split(" ");
  const byDepth = [];
  const confidences = new Map();
  let least = 1;
  for (const record of records) {
    const kind = field(record, abi.VALUE_BITS, abi.KIND_BITS);
    const number = field(record, 0, abi.NUMBER_BITS);
    let value;
    if (kind !== abi.KIND_GROUP) {
      value = valueOf(symbols, words, kind, number);
    } else if (byDepth[number]) {
      value = Object.fromEntries(byDepth[number]);
      byDepth[number] = null;
    } else {
      continue; // none of the slots inside this one was said
    }
    const [, dots, name, isList] = /^(\.*)(.*?)(\+?)$/.exec(
      places[(record >>> abi.SLOT_SHIFT) - 1],
    );
    const holder = (byDepth[dots.length] ??= new Map());
    const joined = field(record, abi.JOINED_BIT, 1);
    const doubt = field(record, abi.NUMBER_BITS, abi.DOUBT_BITS);
    least = Math.min(least, abi.DOUBT_PERCENTAGES[doubt] / 100);
    if (!dots) {
      const earlier = joined || isList ? (confidences.get(name) ?? 1) : 1;
      confidences.set(name, Math.min(least, earlier));
      least = 1;
    }
    const values = isList ? (holder.get(name) ?? []) : [holder.get(name)];
    if (joined) value = `${values.pop()}${kind === abi.KIND_CHARACTER ? "" : " "}${value}`;
    holder.set(name, isList ? [...values, value] : value);
  }
  return {
    slots: Object.fromEntries(byDepth[0] ?? []),
    confidences: Object.fromEntries(confidences),
  };
}

function valueOf(symbols, words, kind, number) {
  switch (kind) {
    case abi.KIND_NUMBER:
      return number;
    case abi.KIND_HUNDREDTHS:
      return number / 100;
    case abi.KIND_TIME:
      return { hour: number >> 8, minute: number & 255 };
    case abi.KIND_CHARACTER:
      return String.fromCodePoint(number);
    case abi.KIND_WORD:
      return words[number];
    default:
      return symbols.constants[number];
  }
}
