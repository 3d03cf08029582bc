// Small documents and tensors for the package's tests.

export const f32 = (shape, values) => ({ dtype: "f32", shape, data: Float32Array.from(values) });
export const i32 = (shape, values) => ({ dtype: "i32", shape, data: Int32Array.from(values) });

/** Two features to three classes. */
export function classifier() {
  return {
    format: 1,
    inputs: [
      { name: "x", dtype: "f32", shape: ["batch", 2] },
      { name: "y", dtype: "i32", shape: ["batch"] },
    ],
    nodes: [
      { name: "hidden", op: "linear", inputs: ["x"], attrs: { out_features: 4 } },
      { name: "act", op: "tanh", inputs: ["hidden"] },
      { name: "out", op: "linear", inputs: ["act"], attrs: { out_features: 3 } },
      { name: "loss", op: "cross_entropy", inputs: ["out", "y"] },
    ],
    outputs: ["out"],
    loss: "loss",
    optimizer: { op: "sgd", attrs: { lr: 0.1 } },
  };
}

export function batch() {
  return { x: f32([3, 2], [1, 0, 0, 1, -1, -1]), y: i32([3], [0, 1, 2]) };
}
