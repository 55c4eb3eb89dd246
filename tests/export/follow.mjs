// Does what follow.c does with the web export in the folder that is named, and prints the events.

import assert from "node:assert";

import { load, samplesOf } from "../../benchmarks/web_export.mjs";

const recogniser = await load(process.argv[2]);
recogniser.setPatience(1.4);
recogniser.reset();
recogniser.readFrom(3);
assert.throws(() => recogniser.readFrom(16), RangeError);
assert.throws(() => recogniser.setPatience(NaN), RangeError);
const events = recogniser.feed(samplesOf(0));
console.log(JSON.stringify(events.map(({ kind, index, verdict }) => [kind, index, verdict])));
