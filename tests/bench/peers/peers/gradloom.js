// Gradloom, through the public `model.step`.
// Threads cannot start on a page's main thread, so for two this module loads itself as a worker.

import { init, Model } from "../../../../dist/engine/index.js";
import { convert } from "../lib/gradloom.js";
import { repeat } from "../lib/page.js";
import { cycle } from "../lib/workloads.js";

const VARIANTS = {
  fused: { simd: "relaxed", threads: 1 },
  portable: { simd: "simd128", threads: 1 },
  threads: { simd: "relaxed", threads: 2 },
};

/** Starts the engine and returns its memory, which the package does not expose. */
export async function start(variant) {
  const { simd, threads } = VARIANTS[variant];
  const { instantiate } = WebAssembly;
  let memory;
  WebAssembly.instantiate = async (...args) => {
    const instance = await instantiate(...args);
    memory = instance.exports.memory;
    return instance;
  };
  const got = await init({ threads, portable: variant === "portable" });
  WebAssembly.instantiate = instantiate;
  if (got.simd !== simd || got.threads !== threads) throw new Error(`the engine runs as ${JSON.stringify(got)}`);
  return memory;
}

/** The step of a new model. */
export async function trainer({ doc, weights, batches }) {
  const model = await Model.create(doc);
  await model.setWeights(weights);
  const next = cycle(batches);
  return () => model.step(next()).then(({ loss }) => loss);
}

async function prepareHere(workload, variant) {
  const memory = await start(variant);
  const idle = memory.buffer.byteLength;
  // WebAssembly memory never shrinks, so its size is its peak.
  return Object.assign(await trainer(convert(workload)), { memory: () => ({ idle, peak: memory.buffer.byteLength }) });
}

function prepareInWorker(workload, variant) {
  const worker = new Worker(import.meta.url, { type: "module" });
  const many = (count) =>
    new Promise((resolve, reject) => {
      worker.onmessage = ({ data }) => resolve(data);
      worker.onerror = ({ message = "the worker did not start" }) => reject(new Error(message));
      worker.postMessage({ workload, variant, count });
    });
  return Object.assign(() => many(1), { many });
}

export const prepare = (workload, variant) =>
  (variant === "threads" ? prepareInWorker : prepareHere)(workload, variant);

if (typeof document === "undefined") {
  let step;
  self.onmessage = ({ data: { workload, variant, count } }) => {
    step ??= prepareHere(workload, variant);
    step.then((step) => repeat(step, count)).then((loss) => self.postMessage(loss), reportError);
  };
}
