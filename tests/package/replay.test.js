// The recorded runs replay on every flavour of the engine, and the thread count changes no bit.

import assert from "node:assert/strict";
import { after, before, test } from "node:test";
import { inNewProcess, ROOT } from "../support/command.js";
import { assertMatches, runs } from "../support/recorded.js";
import { launchChromium, startServer } from "../support/site.js";

let browser;
before(async () => {
  browser = await launchChromium();
});
after(() => browser.close());

function inNode(options) {
  return inNewProcess(`
    import { runs } from "./tests/support/recorded.js";
    import { replayAll } from "./tests/support/replay.js";
    console.log(JSON.stringify(await replayAll({ entry: "gradloom", options: ${JSON.stringify(options)}, runs })));`);
}

const onPage = async (job) => (await import("/tests/support/replay.js")).replayAll(job);

const inWorker = (job) =>
  new Promise((resolve, reject) => {
    const worker = new Worker("/tests/package/fixtures/replay-worker.js", { type: "module" });
    worker.onmessage = ({ data }) => resolve(data);
    worker.onerror = ({ message }) => reject(new Error(message));
    worker.postMessage(job);
  });

async function inChromium(where, options, { isolated = true } = {}) {
  const server = await startServer({ folder: ROOT, isolated });
  const page = await browser.newPage();
  try {
    await page.goto(`${server.url}tests/package/fixtures/blank.html`);
    // Through JSON, as the results from Node come.
    return JSON.parse(JSON.stringify(await page.evaluate(where, { entry: "/dist/engine/index.js", options, runs })));
  } finally {
    await page.close();
    server.close();
  }
}

function assertReplayed({ engine, results }, expected) {
  assert.deepEqual(engine, expected);
  for (const name of Object.keys(runs)) assertMatches(name, results[name]);
}

test("in Node, with the same bits on one, two and four threads", async () => {
  const one = await inNode({ threads: 1, portable: true });
  assertReplayed(one, { simd: "simd128", threads: 1 });
  for (const threads of [2, 4]) {
    assert.deepEqual(await inNode({ threads, portable: true }), { ...one, engine: { simd: "simd128", threads } });
  }
});

for (const simd of ["simd128", "relaxed"]) {
  test(`in Chromium on ${simd}, with the same bits on a page and in a worker's pool`, async () => {
    const options = { threads: 2, portable: simd === "simd128" };
    const page = await inChromium(onPage, options);
    assertReplayed(page, { simd, threads: 1 });
    assert.deepEqual(await inChromium(inWorker, options), { ...page, engine: { simd, threads: 2 } });
  });
}

test("in a worker without isolation, on one thread", async () => {
  assertReplayed(await inChromium(inWorker, { threads: 2 }, { isolated: false }), { simd: "relaxed", threads: 1 });
});

test("portable results are the same bits in Node and in Chromium, and fused ones differ", async () => {
  const { results } = await inNode({ portable: true });
  assert.deepEqual((await inChromium(onPage, { portable: true })).results, results);
  assert.notDeepEqual((await inChromium(onPage, {})).results, results);
});
