// Does what trace.c does, with the shipped WebAssembly. The arguments are its path and the layout.

import { readFileSync } from "node:fs";

const engine = (await WebAssembly.instantiate(readFileSync(process.argv[2]))).instance.exports;
const [script, memory, written] = [readFileSync(0), Buffer.from(engine.memory.buffer), []];
let place = 0;
const take = (bytes) => script.subarray(place, (place += bytes));
const number = () => take(4).readInt32LE();

const [imageBytes, arenaBytes] = [number(), number()];
const arena = memory.subarray(engine.arenaAt()).subarray(0, arenaBytes);
memory.set(take(imageBytes), engine.imageAt());
if (!engine.start(imageBytes, Number(process.argv[3]), 0, 0)) process.exit(3);
while (place < script.length) {
  const [offset, value] = [number(), number()];
  if (offset >= 0) {
    arena[offset] = value;
    continue;
  }
  let samples = take(2 * value);
  do {
    memory.set(samples, engine.samplesAt());
    const used = engine.feed(samples.length / 2);
    written.push(Buffer.from(Int32Array.of(used).buffer), Buffer.from(arena));
    samples = samples.subarray(2 * used);
  } while (samples.length);
}
process.stdout.write(Buffer.concat(written));
