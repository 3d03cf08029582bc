// jax-js, wasm backend. The whole step, Adam included, is one jit. It has no scan, so RNNs unroll.
// dataSync() runs kernels on the calling thread; data() sends each kernel to a worker pool.
import { vendor } from "../lib/vendor.js";
import { ADAM, cycle, load, oneHot } from "../lib/workloads.js";

function forward({ numpy: np, nn, lax }, workload, p, x) {
  const dense = (a, w, b) => np.dot(a, w).add(b);
  const convBlock = (a, w, b) =>
    lax.reduceWindow(nn.relu(lax.conv(a, w, [1, 1], "VALID").add(b.reshape([-1, 1, 1]))), np.max, [2, 2], [2, 2]);
  switch (workload) {
    case "spiral":
      return dense(np.tanh(dense(np.tanh(dense(x, p.w1, p.b1)), p.w2, p.b2)), p.wo, p.bo);
    case "mlp":
      return dense(nn.relu(dense(x, p.w1, p.b1)), p.wo, p.bo);
    case "cnn": {
      const features = convBlock(convBlock(x.reshape([64, 1, 28, 28]), p.w1, p.b1), p.w2, p.b2);
      return dense(features.transpose([0, 2, 3, 1]).reshape([64, 256]), p.wo, p.bo);
    }
    case "lstm": {
      // The gradient of np.take fails here: "jit: routine primitive scatter input is not imm".
      const inputs = dense(np.dot(nn.oneHot(x.transpose().reshape([-1]), 65), p.emb), p.wx, p.b);
      let h = np.zeros([32, 128]),
        c = np.zeros([32, 128]);
      const states = np.split(inputs, 64, 0).map((input) => {
        const [i, f, g, o] = np.split(input.add(np.dot(h, p.wh.ref)), 4, 1);
        c = nn
          .sigmoid(f)
          .mul(c)
          .add(nn.sigmoid(i).mul(np.tanh(g)));
        h = nn.sigmoid(o).mul(np.tanh(c.ref));
        return h.ref;
      });
      for (const array of [h, c, p.wh]) array.dispose();
      return dense(np.concatenate(states, 1).reshape([2048, 128]), p.wo, p.bo);
    }
    case "gru": {
      let h = np.zeros([64, 64]);
      for (const input of np.split(dense(x.transpose([1, 0, 2]).reshape([-1, 28]), p.wx, p.b), 28, 0)) {
        const [xr, xz, xn] = np.split(input, 3, 1);
        const [hr, hz, hn] = np.split(np.dot(h.ref, p.wh.ref), 3, 1);
        const n = np.tanh(xn.add(nn.sigmoid(xr.add(hr)).mul(hn)));
        h = n.ref.add(nn.sigmoid(xz.add(hz)).mul(h.sub(n)));
      }
      p.wh.dispose();
      return dense(h, p.wo, p.bo);
    }
  }
}

export async function prepare(workload, variant) {
  // The pool takes its size from this when the library loads; there is no setting.
  Object.defineProperty(navigator, "hardwareConcurrency", { value: 1 });
  const jax = await import(vendor("@jax-js/jax/dist/index.js"));
  const { numpy: np, nn, jit, tree, valueAndGrad } = jax;
  await jax.init("wasm");
  jax.defaultDevice("wasm");
  const readLast = variant === "sync" ? (a) => a.dataSync().at(-1) : async (a) => (await a.data()).at(-1);

  const spec = load(workload);
  const next = cycle(
    spec.batches.map(({ x, y }) => [
      np.array(x, { shape: spec.x, dtype: spec.tokens ? np.int32 : np.float32 }),
      np.array(oneHot(y, spec.classes), { shape: [y.length, spec.classes] }),
    ]),
  );
  const byName = (f) => Object.fromEntries(Object.entries(spec.weights).map(([name, w]) => [name, f(w)]));
  const params = byName(({ data, shape }) => {
    const w = np.array(data, { shape });
    return shape.length === 4 ? w.transpose([3, 2, 0, 1]) : w;
  });
  const zeros = () => tree.map((w) => np.zeros(w.shape), params);
  let state = { p: params, m: zeros(), v: zeros(), decay1: np.array(1), decay2: np.array(1) };

  const lossOf = (p, x, y) => {
    const rows = y.shape[0];
    return nn
      .logSoftmax(forward(jax, workload, p, x))
      .mul(y)
      .sum()
      .mul(-1 / rows);
  };
  const train = jit(({ p, m, v, decay1, decay2 }, x, y) => {
    const [loss, grads] = valueAndGrad(lossOf)(tree.ref(p), x, y);
    const out = { p: {}, m: {}, v: {}, decay1: decay1.mul(ADAM.beta1), decay2: decay2.mul(ADAM.beta2) };
    for (const [k, g] of Object.entries(grads)) {
      out.m[k] = m[k].mul(ADAM.beta1).add(g.ref.mul(1 - ADAM.beta1));
      out.v[k] = v[k].mul(ADAM.beta2).add(np.square(g).mul(1 - ADAM.beta2));
      const mean = out.m[k].ref.div(np.subtract(1, out.decay1.ref));
      const variance = out.v[k].ref.div(np.subtract(1, out.decay2.ref));
      out.p[k] = p[k].sub(mean.mul(ADAM.lr).div(np.sqrt(variance).add(ADAM.eps)));
    }
    return [loss, out];
  });
  return () => {
    const [x, y] = next();
    const [loss, updated] = train(state, x.ref, y.ref);
    state = updated;
    return readLast(loss);
  };
}
