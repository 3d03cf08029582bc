// Who runs what, and the targets.

import { OTHERS } from "./lib/models.js";
import { WORKLOADS } from "./lib/workloads.js";

export const SPECS = { ...WORKLOADS, ...OTHERS };

const SHARED = Object.keys(WORKLOADS);

export const PEERS = {
  gradloom: { workloads: Object.keys(SPECS), variants: ["fused", "portable", "threads"] },
  limit: { workloads: Object.keys(SPECS) },
  // As shipped, it lacks the gradients of convolution and of gather.
  "tfjs-wasm": { browser: true, workloads: ["spiral", "mlp", "gru"], variants: ["minimize", "layers"] },
  "tfjs-wasm-tuned": { browser: true, workloads: SHARED },
  "jax-js": { browser: true, workloads: SHARED, variants: ["sync", "pool"] },
  convnetjs: { browser: true, workloads: ["spiral", "mlp", "cnn"] },
  torch: { workloads: SHARED },
};

/** The least speed-up over the fastest browser peer, shares of the limit, and speed-up from a second thread. */
export const TARGETS = {
  spiral: { peer: 20 },
  mlp: { peer: 2.5, fused: 0.6 },
  cnn: { peer: 6, fused: 0.7, portable: 0.55, threads: 1.6 },
  lstm: { peer: 8, fused: 0.7, portable: 0.55, threads: 1.6 },
  gru: { peer: 7, fused: 0.65, threads: 1.6 },
  cifar: { fused: 0.5 },
  lstm2: { fused: 0.5 },
  odd: { fused: 0.5 },
};

/** A second thread may make no step more than 5% slower. */
export const LEAST_THREAD_SPEED_UP = 1 / 1.05;
