// Trains two models large enough to be split between threads. Runs in Node, and in a browser's worker.

import { init, Model } from "../../dist/engine/index.js";
import { feedsOf } from "../bench/peers/lib/gradloom.js";
import { chain } from "../bench/peers/lib/models.js";

const STEPS = 50;

const block = (out_channels) => [
  ["conv2d", { out_channels, kernel_size: 3, padding: 1 }],
  ["batch_norm"],
  ["relu"],
  ["dropout", { p: 0.2 }],
  ["max_pool2d", { kernel_size: 2 }],
];

// Some 45 million multiply-adds a step each, in batches that no number of threads divides evenly.
const MODELS = {
  conv: {
    x: [37, 3, 16, 16],
    y: [37],
    classes: 10,
    layers: [...block(16), ...block(32), ["flatten"], ["linear", { out_features: 10 }]],
  },
  lstm: {
    x: [37, 12],
    y: [37, 12],
    classes: 30,
    tokens: true,
    layers: [
      ["embedding", { num_embeddings: 30, embedding_dim: 16 }],
      ["lstm", { hidden_size: 50, num_layers: 2, dropout: 0.2 }],
      ["linear", { out_features: 30 }],
    ],
  },
};

async function digests(model) {
  const digest = async ({ data }) => new BigUint64Array(await crypto.subtle.digest("SHA-256", data))[0].toString(16);
  const weights = Object.entries(await model.weights());
  return Object.fromEntries(await Promise.all(weights.map(async ([name, tensor]) => [name, await digest(tensor)])));
}

/** The engine that it got, and by model a digest of each weight before and after training. */
export async function train(options) {
  const engine = await init(options);
  const models = {};
  for (const [name, spec] of Object.entries(MODELS)) {
    const batches = feedsOf(spec);
    const model = await Model.create(chain(spec.layers, batches[0]), { seed: 7 });
    const before = await digests(model);
    for (let step = 0; step < STEPS; step++) await model.step(batches[step % batches.length]);
    models[name] = { before, after: await digests(model) };
  }
  return { engine, models };
}
