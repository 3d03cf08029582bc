// The workloads that the peers run too: shapes, seeded weights and batches, analytic cost.
// Every peer starts from the same numbers, so their losses can be compared.
// Layouts: images NHWC, conv kernels HWIO, dense [in, out], sequences [batch, time, ...].
// Gates: LSTM i,f,g,o; GRU r,z,n with the reset applied after the matmul. One bias per cell.

export const ADAM = { lr: 1e-3, beta1: 0.9, beta2: 0.999, eps: 1e-8 };
export const BATCHES = 16;

// macs: forward multiply-adds per sample. inputMacs: the part that needs no input gradient.
export const WORKLOADS = {
  spiral: {
    x: [32, 2],
    y: [32],
    classes: 2,
    params: { w1: [2, 32], b1: [32], w2: [32, 32], b2: [32], wo: [32, 2], bo: [2] },
    macs: 2 * 32 + 32 * 32 + 32 * 2,
    inputMacs: 2 * 32,
  },
  mlp: {
    x: [64, 784],
    y: [64],
    classes: 10,
    params: { w1: [784, 128], b1: [128], wo: [128, 10], bo: [10] },
    macs: 784 * 128 + 128 * 10,
    inputMacs: 784 * 128,
  },
  cnn: {
    x: [64, 28, 28, 1],
    y: [64],
    classes: 10,
    params: { w1: [5, 5, 1, 8], b1: [8], w2: [5, 5, 8, 16], b2: [16], wo: [256, 10], bo: [10] },
    macs: 24 * 24 * 25 * 8 + 8 * 8 * 200 * 16 + 256 * 10,
    inputMacs: 24 * 24 * 25 * 8,
  },
  lstm: {
    x: [32, 64],
    y: [32, 64],
    classes: 65,
    tokens: true,
    params: { emb: [65, 32], wx: [32, 512], wh: [128, 512], b: [512], wo: [128, 65], bo: [65] },
    macs: 64 * ((32 + 128) * 512 + 128 * 65),
    inputMacs: 0,
  },
  gru: {
    x: [64, 28, 28],
    y: [64],
    classes: 10,
    params: { wx: [28, 192], wh: [64, 192], b: [192], wo: [64, 10], bo: [10] },
    macs: 28 * (28 + 64) * 192 + 64 * 10,
    inputMacs: 28 * 28 * 192,
  },
};

export const size = (shape) => shape.reduce((a, b) => a * b, 1);

/** Matmul and conv FLOPs of one step; activations and Adam are not counted. */
export const flops = ({ x, macs, inputMacs }) => 2 * x[0] * (3 * macs - inputMacs);

/** n hashed values in [lo, hi). native/torch_peer.py computes the same ones. */
export function uniform(seed, n, lo, hi) {
  return Float32Array.from({ length: n }, (_, i) => {
    let h = Math.imul(seed, 0x9e3779b1) + i;
    h = Math.imul(h ^ (h >>> 16), 0x85ebca6b);
    h = Math.imul(h ^ (h >>> 13), 0xc2b2ae35);
    return lo + ((hi - lo) * ((h ^ (h >>> 16)) >>> 8)) / 2 ** 24;
  });
}

export function batchesOf({ x, y, classes, tokens }) {
  const labels = (seed, shape) => Int32Array.from(uniform(seed, size(shape), 0, 1), (u) => u * classes);
  return Array.from({ length: BATCHES }, (_, i) => ({
    x: tokens ? labels(100 + i, x) : uniform(100 + i, size(x), -1, 1),
    y: labels(200 + i, y),
  }));
}

/** The workload's spec plus `weights` ({name: {shape, data}}) and `batches` ([{x, y}]). */
export function load(workload) {
  const spec = WORKLOADS[workload];
  const weights = Object.fromEntries(
    Object.entries(spec.params).map(([name, shape], i) => {
      const r = shape.length === 1 ? 0.05 : Math.sqrt(3 / size(shape.slice(0, -1)));
      return [name, { shape, data: uniform(1 + i, size(shape), -r, r) }];
    }),
  );
  return { ...spec, weights, batches: batchesOf(spec) };
}

export function oneHot(labels, classes) {
  const out = new Float32Array(labels.length * classes);
  labels.forEach((label, i) => {
    out[i * classes + label] = 1;
  });
  return out;
}

/** A function that returns the items in turn, for ever. */
export function cycle(items) {
  let i = 0;
  return () => items[i++ % items.length];
}
