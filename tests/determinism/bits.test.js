// With one seed, 50 steps give the same bits on any number of threads and, with `portable`, in any runtime.

import assert from "node:assert/strict";
import { before, test } from "node:test";
import { inNewProcess, ROOT } from "../support/command.js";
import { launchChromium, startServer } from "../support/site.js";
import { openFirefox } from "./firefox.js";

function inNode(options) {
  return inNewProcess(`
    import { train } from "./tests/determinism/train.js";
    console.log(JSON.stringify(await train(${JSON.stringify(options)})));`);
}

const inWorker = (options) =>
  new Promise((resolve, reject) => {
    const worker = new Worker("/tests/determinism/worker.js", { type: "module" });
    worker.onmessage = ({ data }) => resolve(data);
    worker.onerror = ({ message }) => reject(new Error(message));
    worker.postMessage(options);
  });

async function openChromium(t) {
  const browser = await launchChromium();
  t.after(() => browser.close());
  return browser.newPage();
}

/** A function like `inNode`, for the browser that `open` starts. */
async function inBrowser(t, open) {
  const server = await startServer({ folder: ROOT });
  t.after(server.close);
  const page = await open(t);
  return async (options) => {
    // Leaving the page ends the last run's workers.
    await page.goto(`${server.url}tests/package/fixtures/blank.html`);
    return page.evaluate(inWorker, options);
  };
}

async function assertSameBits(train, threadCounts, simd, models) {
  for (const threads of threadCounts) {
    assert.deepEqual(await train({ threads, portable: simd === "simd128" }), { engine: { simd, threads }, models });
  }
}

let portable;
before(async () => {
  portable = (await inNode({ threads: 1, portable: true })).models;
});

test("training changes every weight that is compared, running statistics included", () => {
  assert.ok("1.running_var" in portable.conv.after);
  for (const { before, after } of Object.values(portable)) {
    for (const name of Object.keys(after)) assert.notEqual(after[name], before[name], name);
  }
});

test("Node gives the same portable bits on one, two and four threads", () =>
  assertSameBits(inNode, [2, 4], "simd128", portable));

for (const [name, open] of Object.entries({ Chromium: openChromium, Firefox: openFirefox })) {
  test(`${name}, on one, two and four threads`, async (t) => {
    const train = await inBrowser(t, open);
    await t.test("gives Node's portable bits", () => assertSameBits(train, [1, 2, 4], "simd128", portable));
    await t.test("gives one set of fused bits", async () => {
      const { engine, models } = await train({ threads: 1 });
      assert.deepEqual(engine, { simd: "relaxed", threads: 1 });
      await assertSameBits(train, [2, 4], "relaxed", models);
    });
  });
}
