// Prints, as JSON, the value of an asynchronous function's body. The arguments are the folder of an
// export and that body, which can use the names below.

import * as tools from "../../benchmarks/web_export.mjs";

const folder = process.argv[2];
const given = {
  ...tools,
  folder,
  recogniser: await tools.load(folder),
  refusal: (attempt) =>
    Promise.resolve()
      .then(attempt)
      .then(
        () => null,
        (error) => error.message,
      ),
};
const AsyncFunction = (async () => {}).constructor;
const body = new AsyncFunction(...Object.keys(given), process.argv[3]);
console.log(JSON.stringify(await body(...Object.values(given))));
