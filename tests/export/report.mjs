// Prints each event that stapes.js gives for the samples on standard input. The arguments are the
// folder of an export, and JSON with the settings and a set to enter.

import { load, samplesOf } from "../../benchmarks/web_export.mjs";

const [folder, settings] = [process.argv[2], JSON.parse(process.argv[3])];
const recogniser = await load(folder);
recogniser.tune(settings);
recogniser.reset();
if (settings.set) recogniser.enter(settings.set);
for (const event of recogniser.feed(samplesOf(0))) console.log(JSON.stringify(event));
