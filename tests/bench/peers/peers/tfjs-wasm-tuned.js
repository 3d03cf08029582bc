// TensorFlow.js wasm with what an expert could do from outside: not idiomatic, but harder to beat.
// It works around the two missing kernels and avoids the slow transposed-matmul path.
import { makeStep, useWasmBackend } from "../lib/tfjs.js";

function replaceGradient(kernelName, inputsToSave, gradFunc) {
  tf.unregisterGradient(kernelName);
  tf.registerGradient({ kernelName, inputsToSave, gradFunc });
}

export async function prepare(workload) {
  await useWasmBackend();
  replaceGradient("BatchMatMul", ["a", "b"], (dy, [a, b]) => ({
    a: () => tf.matMul(dy, b.transpose()),
    b: () => tf.matMul(a.transpose(), dy),
  }));
  // Both gradients of a stride-1 valid convolution are forward convolutions.
  replaceGradient("Conv2D", ["x", "filter"], (dy, [x, filter]) => ({
    x: () => tf.conv2d(dy, filter.reverse([0, 1]).transpose([0, 1, 3, 2]), 1, filter.shape[0] - 1),
    filter: () => tf.conv2d(x.transpose([3, 1, 2, 0]), dy.transpose([1, 2, 0, 3]), 1, "valid").transpose([1, 2, 0, 3]),
  }));
  return makeStep(workload, "minimize", {
    dense(x, w, bias, activation) {
      const y = tf.matMul(x, w).add(bias);
      return activation ? y[activation]() : y;
    },
    convRelu: (x, w, bias) => tf.conv2d(x, w, 1, "valid").add(bias).relu(),
    embed: (table, ids) => tf.matMul(tf.oneHot(ids, table.shape[0]).cast("float32"), table),
  });
}
