// Runs in a page, or as its worker: imports the package and takes one step.

import { convert } from "./peers/lib/gradloom.js";

/** The time to the end of the first step, from the import and from the arrival of the engine's module. */
export async function onPage(threads) {
  const { doc, batches } = convert("cnn");
  const began = performance.now();
  const { init, Model } = await import("../../dist/engine/index.js");
  const engine = await init({ threads });
  const model = await Model.create(doc);
  await model.step(batches[0]);
  const ended = performance.now();

  if (engine.threads !== threads) throw new Error(`asked for ${threads} threads, got ${engine.threads}`);
  const { responseEnd } = performance.getEntriesByType("resource").find(({ name }) => name.endsWith(".wasm"));
  return { sinceImport: ended - began, sinceBytes: ended - responseEnd };
}

export function inWorker(threads) {
  return new Promise((resolve, reject) => {
    const worker = new Worker(import.meta.url, { type: "module" });
    worker.onmessage = ({ data }) => resolve(data);
    worker.onerror = ({ message = "the worker did not start" }) => reject(new Error(message));
    worker.postMessage(threads);
  });
}

if (typeof document === "undefined") {
  self.onmessage = ({ data }) => onPage(data).then((times) => self.postMessage(times), reportError);
}
