// ConvNetJS: one sample at a time, in float64. Its npm release has no Adam, so that is done here.
import { loadScript, vendor } from "../lib/vendor.js";
import { ADAM, cycle, load, size } from "../lib/workloads.js";

const fc = (num_neurons, activation) => ({ type: "fc", num_neurons, ...(activation && { activation }) });
const conv = (filters) => ({ type: "conv", sx: 5, filters, activation: "relu" });
const pool = { type: "pool", sx: 2, stride: 2 };
const HIDDEN = {
  spiral: [fc(32, "tanh"), fc(32, "tanh")],
  mlp: [fc(128, "relu")],
  cnn: [conv(8), pool, conv(16), pool],
};

function makeNet([out_sx, out_sy, out_depth], layers) {
  const net = new convnetjs.Net();
  net.makeLayers([{ type: "input", out_sx, out_sy, out_depth }, ...layers]);
  return net;
}

function toVols(data, dims) {
  const n = size(dims);
  return Array.from({ length: data.length / n }, (_, i) => {
    const vol = new convnetjs.Vol(...dims, 0);
    vol.w.set(data.subarray(i * n, (i + 1) * n));
    return vol;
  });
}

function setFilters({ filters }, data) {
  for (const [out, { w }] of filters.entries()) w.set(w.map((_, i) => data[i * filters.length + out]));
}

export async function prepare(workload) {
  await loadScript(vendor("convnetjs/build/convnet-min.js"));
  const spec = load(workload);
  const dims = workload === "cnn" ? spec.x.slice(1) : [1, 1, spec.x[1]];
  const net = makeNet(dims, [...HIDDEN[workload], { type: "softmax", num_classes: spec.classes }]);
  const weights = Object.values(spec.weights);
  net.layers
    .filter((layer) => layer.filters)
    .forEach((layer, i) => {
      setFilters(layer, weights[2 * i].data);
      layer.biases.w.set(weights[2 * i + 1].data);
    });
  const next = cycle(spec.batches.map(({ x, y }) => [toVols(x, dims), y]));
  const slots = net.getParamsAndGrads().map(({ params, grads }) => ({
    params,
    grads,
    m: new Float64Array(params.length),
    v: new Float64Array(params.length),
  }));
  const { lr, beta1, beta2, eps } = ADAM;
  let t = 0;
  return () => {
    const [xs, ys] = next();
    const scale = 1 / xs.length;
    let loss = 0;
    xs.forEach((x, i) => {
      net.forward(x, true);
      loss += net.backward(ys[i]);
    });
    t++;
    const rate = lr / (1 - beta1 ** t),
      unbias = 1 / (1 - beta2 ** t);
    for (const { params, grads, m, v } of slots) {
      for (let i = 0; i < params.length; i++) {
        const g = grads[i] * scale;
        grads[i] = 0;
        m[i] = beta1 * m[i] + (1 - beta1) * g;
        v[i] = beta2 * v[i] + (1 - beta2) * g * g;
        params[i] -= (rate * m[i]) / (Math.sqrt(v[i] * unbias) + eps);
      }
    }
    return loss * scale;
  };
}
