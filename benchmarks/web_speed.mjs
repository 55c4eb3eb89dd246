// Prints the processor's seconds for hearing a file of raw samples, and for resampling as much.
// The arguments are the folder of an export and that file.

import { load, moduleOf, samplesOf } from "./web_export.mjs";

const [folder, file] = process.argv.slice(2);
const { Resampler } = await moduleOf(folder, "stapes-resampler.js");
const [recogniser, samples] = [await load(folder), samplesOf(file)];

function seconds(whole, block, take) {
  const before = process.cpuUsage();
  for (let at = 0; at < whole.length; at += block) take(whole.subarray(at, at + block));
  const { user, system } = process.cpuUsage(before);
  return (user + system) / 1e6;
}

const resampler = new Resampler(48000);
const at48k = Float32Array.from(
  { length: 3 * samples.length },
  (_, at) => samples[(at / 3) | 0] / 32768,
);
const hearing = seconds(samples, 320, (block) => recogniser.feed(block));
console.log(
  hearing,
  seconds(at48k, 128, (block) => resampler.convert(block)),
);
