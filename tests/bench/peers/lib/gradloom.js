// The workloads as Gradloom model documents, with their weights and batches in PyTorch's layouts.
// The gate orders are PyTorch's already. The workloads' one bias per cell becomes bias_ih, and bias_hh starts at zero.
import { chain, MODELS } from "./models.js";
import { batchesOf, load, size } from "./workloads.js";

const f32 = (shape, data = new Float32Array(size(shape))) => ({ dtype: "f32", shape, data });

/** A copy of `tensor` whose axis i is the original's axis order[i]. */
function permute({ shape, data }, order) {
  const strides = order.map((axis) => size(shape.slice(axis + 1)));
  const permuted = order.map((axis) => shape[axis]);
  return f32(
    permuted,
    Float32Array.from(data, (_, index) => {
      let from = 0;
      for (let axis = order.length - 1, rest = index; axis >= 0; rest = Math.floor(rest / permuted[axis--])) {
        from += (rest % permuted[axis]) * strides[axis];
      }
      return data[from];
    }),
  );
}

const vector = ({ shape, data }) => f32(shape, data);
const transpose = (matrix) => permute(matrix, [1, 0]);

/** A dense layer's [in, out] weights, with the rows moved from the order height, width, channel to channel, height, width. */
function channelsFirst({ shape, data }, image) {
  return { shape, data: permute({ shape: [...image, shape[1]], data }, [2, 0, 1, 3]).data };
}

// A layer is [op, attrs, weights by port].
const dense = (w, b) => ["linear", { out_features: w.shape[1] }, { weight: transpose(w), bias: vector(b) }];
const convBlock = (w, b) => [
  [
    "conv2d",
    { out_channels: w.shape[3], kernel_size: w.shape[0] },
    { weight: permute(w, [3, 2, 0, 1]), bias: vector(b) },
  ],
  ["relu"],
  ["max_pool2d", { kernel_size: 2 }],
];
const recurrent = (op, { wx, wh, b }) => [
  op,
  { hidden_size: wh.shape[0] },
  { weight_ih_l0: transpose(wx), weight_hh_l0: transpose(wh), bias_ih_l0: vector(b), bias_hh_l0: f32(b.shape) },
];

const LAYERS = {
  spiral: (p) => [dense(p.w1, p.b1), ["tanh"], dense(p.w2, p.b2), ["tanh"], dense(p.wo, p.bo)],
  mlp: (p) => [dense(p.w1, p.b1), ["relu"], dense(p.wo, p.bo)],
  cnn: (p) => [
    ...convBlock(p.w1, p.b1),
    ...convBlock(p.w2, p.b2),
    ["flatten"],
    dense(channelsFirst(p.wo, [4, 4, 16]), p.bo),
  ],
  lstm: (p) => [
    ["embedding", { num_embeddings: p.emb.shape[0], embedding_dim: p.emb.shape[1] }, { weight: vector(p.emb) }],
    recurrent("lstm", p),
    dense(p.wo, p.bo),
  ],
  gru: (p) => [recurrent("gru", p), ["select", { dim: 1, index: -1 }], dense(p.wo, p.bo)],
};

export function feedsOf(spec) {
  return batchesOf(spec).map(({ x, y }) => ({
    x: { dtype: spec.tokens ? "i32" : "f32", shape: spec.x, data: x },
    y: { dtype: "i32", shape: spec.y, data: y },
  }));
}

/** {doc, weights, batches}, ready for Model.create, setWeights and step. */
export function convert(workload) {
  if (workload in MODELS) {
    const batches = feedsOf(MODELS[workload]);
    return { doc: chain(MODELS[workload].layers, batches[0]), weights: {}, batches };
  }
  const spec = load(workload);
  const layers = LAYERS[workload](spec.weights);
  const batches = feedsOf(spec).map(({ x, y }) => ({ x: x.shape.length === 4 ? permute(x, [0, 3, 1, 2]) : x, y }));
  const weights = Object.fromEntries(
    layers.flatMap(([, , ports = {}], i) => Object.entries(ports).map(([port, tensor]) => [`${i}.${port}`, tensor])),
  );
  return { doc: chain(layers, batches[0]), weights, batches };
}
