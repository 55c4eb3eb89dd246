// Loads an exported folder in Node.js, whose `fetch` cannot read files.

import { readFileSync } from "node:fs";
import { pathToFileURL } from "node:url";

export const moduleOf = (folder, name) => import(pathToFileURL(`${folder}/${name}`));
export const samplesOf = (file) => new Int16Array(new Uint8Array(readFileSync(file)).buffer);

export function filesOf(folder) {
  const read = (name) => readFileSync(`${folder}/${name}`);
  const rom = JSON.parse(read("stapes-rom.json"));
  return { wasm: read("stapes.wasm"), image: read("stapes-rom.bin"), rom };
}

export async function load(folder, files = filesOf(folder)) {
  return (await moduleOf(folder, "stapes.js")).Recogniser.from(files);
}
