// The workloads that Gradloom runs alone. A layer is [op, attrs], and `macs` and `inputMacs` are as in workloads.js.

import { ADAM } from "./workloads.js";

/** The document of a classifier in which each layer, named by its index, reads the one before. */
export function chain(layers, feeds) {
  const last = `${layers.length - 1}`;
  return {
    format: 1,
    inputs: Object.entries(feeds).map(([name, { dtype, shape }]) => ({
      name,
      dtype,
      shape: ["batch", ...shape.slice(1)],
    })),
    nodes: [
      ...layers.map(([op, attrs = {}], i) => ({ name: `${i}`, op, inputs: [i === 0 ? "x" : `${i - 1}`], attrs })),
      { name: "loss", op: "cross_entropy", inputs: [last, "y"] },
    ],
    outputs: [last],
    loss: "loss",
    // The rest of ADAM is the default.
    optimizer: { op: "adam", attrs: { lr: ADAM.lr } },
  };
}

const RELU = ["relu"];
const POOL = ["max_pool2d", { kernel_size: 2 }];
const HEAD = [["flatten"], ["linear", { out_features: 10 }]];
const linear = (out_features) => ["linear", { out_features }];
const conv = (out_channels, attrs) => ["conv2d", { out_channels, kernel_size: 3, padding: 1, ...attrs }];
const normalized = (channels) => [conv(channels, { bias: false }), ["batch_norm"], RELU];
const upsample = (out_channels) => ["conv_transpose2d", { out_channels, kernel_size: 4, stride: 2, padding: 1 }];
const times = (count, layers) => Array(count).fill(layers).flat();
const sum = (numbers) => numbers.reduce((a, b) => a + b);

/** `macs` has the multiply-adds of each layer with weights, for one sample. */
const classifier = (x, layers, macs) => ({ x, y: [x[0]], classes: 10, layers, macs: sum(macs), inputMacs: macs[0] });

const cifar = (batch) =>
  classifier(
    [batch, 3, 32, 32],
    [...normalized(16), POOL, ...normalized(32), ...normalized(32), POOL, ...normalized(64), POOL, ...HEAD],
    [32 * 32 * 9 * 3 * 16, 16 * 16 * 9 * 16 * 32, 16 * 16 * 9 * 32 * 32, 8 * 8 * 9 * 32 * 64, 4 * 4 * 64 * 10],
  );

const stackedLstm = (batch, length) => ({
  x: [batch, length],
  y: [batch, length],
  classes: 65,
  tokens: true,
  layers: [
    ["embedding", { num_embeddings: 65, embedding_dim: 30 }],
    ["lstm", { hidden_size: 100, num_layers: 2 }],
    linear(65),
  ],
  macs: length * ((30 + 100) * 400 + (100 + 100) * 400 + 100 * 65),
  inputMacs: 0,
});

export const OTHERS = {
  cifar: cifar(32),
  lstm2: stackedLstm(32, 50),
  odd: classifier([67, 301], [linear(203), RELU, linear(101), RELU, linear(10)], [301 * 203, 203 * 101, 101 * 10]),
  depthwise: classifier(
    [32, 32, 16, 16],
    [...times(4, [conv(32, { groups: 32 }), RELU]), POOL, POOL, ...HEAD],
    [...times(4, [16 * 16 * 9 * 32]), 4 * 4 * 32 * 10],
  ),
  strided: classifier(
    [32, 3, 32, 32],
    [...[16, 32, 64].flatMap((channels) => [conv(channels, { stride: 2 }), RELU]), ...HEAD],
    [16 * 16 * 9 * 3 * 16, 8 * 8 * 9 * 16 * 32, 4 * 4 * 9 * 32 * 64, 4 * 4 * 64 * 10],
  ),
  transposed: classifier(
    [32, 64, 4, 4],
    [upsample(32), RELU, upsample(16), RELU, upsample(3), ...HEAD],
    [4 * 4 * 16 * 64 * 32, 8 * 8 * 16 * 32 * 16, 16 * 16 * 16 * 16 * 3, 32 * 32 * 3 * 10],
  ),
};

const deepMlp = (batch, depth) =>
  classifier(
    [batch, 256],
    [...times(depth, [linear(256), RELU]), linear(10)],
    [...times(depth, [256 * 256]), 256 * 10],
  );

const deepCnn = (depth) =>
  classifier(
    [16, 16, 16, 16],
    [...times(depth, normalized(16)), ...HEAD],
    [...times(depth, [16 * 16 * 9 * 16 * 16]), 16 * 16 * 16 * 10],
  );

/** Each makes its model with one dimension multiplied by `n`. */
export const SCALED = {
  "batch of an MLP": (n) => deepMlp(128 * n, 2),
  "batch of a conv net": (n) => cifar(16 * n),
  "batch of an LSTM": (n) => stackedLstm(16 * n, 20),
  "length of an LSTM": (n) => stackedLstm(16, 20 * n),
  "depth of an MLP": (n) => deepMlp(64, 4 * n),
  "depth of a conv net": (n) => deepCnn(4 * n),
};

export const MODELS = {
  ...OTHERS,
  ...Object.fromEntries(
    Object.entries(SCALED).flatMap(([name, make]) => [1, 10].map((n) => [`${name} x${n}`, make(n)])),
  ),
  "small conv net": classifier(
    [8, 1, 12, 12],
    [...times(2, normalized(8)), POOL, ...HEAD],
    [144 * 9 * 8, 144 * 9 * 8 * 8, 36 * 8 * 10],
  ),
  "small LSTM": stackedLstm(4, 4),
};
