// Prints the processor's seconds for hearing a file of raw samples, and for resampling as much.
// The arguments are the folder of an export and that file.

import { readFileSync } from "node:fs";
import { pathToFileURL } from "node:url";

const [folder, file] = process.argv.slice(2);
const { Recogniser } = await import(pathToFileURL(`${folder}/stapes.js`));
const { Resampler } = await import(pathToFileURL(`${folder}/stapes-resampler.js`));
const read = (name) => readFileSync(`${folder}/${name}`);
const rom = JSON.parse(read("stapes-rom.json"));
const recogniser = await Recogniser.from({ wasm: read("stapes.wasm"), image: read("stapes-rom.bin"), rom });
const samples = new Int16Array(new Uint8Array(readFileSync(file)).buffer);

function seconds(whole, block, take) {
  const before = process.cpuUsage();
  for (let at = 0; at < whole.length; at += block) take(whole.subarray(at, at + block));
  const { user, system } = process.cpuUsage(before);
  return (user + system) / 1e6;
}

const resampler = new Resampler(48000);
const at48k = Float32Array.from({ length: 3 * samples.length }, (_, at) => samples[(at / 3) | 0] / 32768);
const hearing = seconds(samples, 320, (block) => recogniser.feed(block));
console.log(hearing, seconds(at48k, 128, (block) => resampler.convert(block)));
