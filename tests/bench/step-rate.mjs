// The playground's steps a second, pictures and validation included, against a bare loop of `model.step`.
// Both have one thread. They take turns, and the best turn of each counts.

import { Playground } from "../browser/playground.js";

const ROUNDS = 4;
const TURN_MS = 4000;
const LEAST_SHARE = 0.85;

/** Runs in a page: makes `bareRate`, which steps the example's model on batches of the shapes that the app uses. */
async function prepareBare([url, name]) {
  const { Model } = await import(`${url}engine/index.js`);
  const example = await (await fetch(`${url}examples/${name}.json`)).json();
  const [features, targets] = example.inputs;
  const rows = example.training.batch_size;
  const random = (Type, shape, below) => ({
    dtype: Type === Int32Array ? "i32" : "f32",
    shape,
    data: Type.from({ length: shape.reduce((a, b) => a * b) }, () => Math.random() * below),
  });
  let batch = () => [random(Float32Array, [rows, ...features.shape.slice(1)], 1), random(Int32Array, [rows], 10)];
  if (example.data.kind === "lines") {
    const text = (await fetch(url + example.data.files[0])).body.pipeThrough(new DecompressionStream("gzip"));
    const lines = (await new Response(text).text()).trim().split("\n");
    batch = () => {
      const lengths = Array.from({ length: rows }, () => lines[Math.floor(Math.random() * lines.length)].length);
      const tokens = random(Int32Array, [rows, 4 * Math.ceil((Math.max(...lengths) + 1) / 4)], 26);
      return [tokens, tokens];
    };
  }
  const batches = Array.from({ length: 128 }, batch).map(([x, y]) => ({ [features.name]: x, [targets.name]: y }));
  const model = await Model.create(example);
  globalThis.bareRate = async (ms) => {
    const start = performance.now();
    let steps = 0;
    while (performance.now() - start < ms) await model.step(batches[steps++ % batches.length]);
    return (1000 * steps) / (performance.now() - start);
  };
}

/** Runs in the app's page: the rate between the first and the last change of the step counter. */
async function shownRate(ms) {
  const counter = document.querySelector('[data-metric="step"]');
  const seen = [];
  const observer = new MutationObserver(() => seen.push([performance.now(), Number(counter.dataset.value)]));
  observer.observe(counter, { attributeFilter: ["data-value"] });
  await new Promise((resolve) => setTimeout(resolve, ms));
  observer.disconnect();
  const [[start, first], [end, last]] = [seen[0], seen.at(-1)];
  return (1000 * (last - first)) / (end - start);
}

/** `url` is a server without cross-origin isolation. */
export async function stepRate(browser, url, example) {
  const [page, barePage] = [await browser.newPage({ viewport: { width: 1366, height: 768 } }), await browser.newPage()];
  await barePage.goto(`${url}examples/index.json`);
  await barePage.evaluate(prepareBare, [url, example]);
  await page.goto(`${url}#/examples/${example}`);
  const app = new Playground(page);
  await app.ready();
  let [shown, bare] = [0, 0];
  for (let round = 0; round < ROUNDS; round++) {
    bare = Math.max(bare, await barePage.evaluate((ms) => globalThis.bareRate(ms), TURN_MS));
    await app.press("Train");
    shown = Math.max(shown, await page.evaluate(shownRate, TURN_MS));
    await app.press("Pause");
  }
  await Promise.all([page.close(), barePage.close()]);
  const share = Number((shown / bare).toFixed(3));
  return { example, "steps/s": Math.round(shown), bare: Math.round(bare), share, passed: share >= LEAST_SHARE };
}
