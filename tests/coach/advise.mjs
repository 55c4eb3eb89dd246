// Gives the exported coach each list of events on standard input, and prints its advice.

import { readFileSync } from "node:fs";

import { filesOf, moduleOf } from "../../benchmarks/web_export.mjs";

const { Coach } = await moduleOf(process.argv[2], "stapes-coach.js");
const { story } = filesOf(process.argv[2]).rom;
const results = [];
for (const events of JSON.parse(readFileSync(0))) {
  const coach = new Coach(story);
  for (const [kind, index, verdict] of events) {
    const advice = coach.hear({ kind, index, verdict });
    results.push(advice && [advice.kind, advice.index]);
  }
  results.push([...story.keys()].filter((at) => coach.needsPractice(at)));
}
console.log(JSON.stringify(results));
