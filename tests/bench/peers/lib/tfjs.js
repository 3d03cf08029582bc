// The TensorFlow.js models, shared by its peers. `tf` is the global set by its script.
import { loadScript, vendor } from "./vendor.js";
import { ADAM, cycle, load, oneHot } from "./workloads.js";

export async function useWasmBackend() {
  await loadScript(vendor("@tensorflow/tfjs/dist/tf.es2017.min.js"));
  tf.enableProdMode();
  const dist = vendor("@tensorflow/tfjs-backend-wasm/dist/");
  await loadScript(`${dist}tf-backend-wasm.es2017.min.js`);
  tf.wasm.setWasmPaths(dist);
  tf.env().set("WASM_HAS_MULTITHREAD_SUPPORT", false);
  if (!(await tf.setBackend("wasm"))) throw new Error("the wasm backend did not start");
}

const crossEntropy = (y, logits) => tf.losses.softmaxCrossEntropy(y, logits);
const adam = () => tf.train.adam(ADAM.lr, ADAM.beta1, ADAM.beta2, ADAM.eps);

function layersOf(workload) {
  const L = tf.layers;
  const cell = { recurrentActivation: "sigmoid", recurrentInitializer: "zeros", implementation: 2 };
  switch (workload) {
    case "spiral":
      return [L.dense({ units: 32, activation: "tanh" }), L.dense({ units: 32, activation: "tanh" })];
    case "mlp":
      return [L.dense({ units: 128, activation: "relu" })];
    // This GRU can only reset before the matmul: the same cost, but other losses.
    case "gru":
      return [L.gru({ units: 64, ...cell })];
  }
}

function layersStep(workload, spec, next) {
  const input = tf.layers.inputLayer({ inputShape: spec.x.slice(1) });
  const model = tf.sequential({ layers: [input, ...layersOf(workload), tf.layers.dense({ units: spec.classes })] });
  model.setWeights(Object.values(spec.weights).map(({ data, shape }) => tf.tensor(data, shape)));
  model.compile({ optimizer: adam(), loss: crossEntropy });
  return () => model.trainOnBatch(...next());
}

const stockOps = {
  dense: (a, b, bias, activation) => tf.fused.matMul({ a, b, bias, activation }),
};

function forward(workload, p, x, { dense, convRelu, embed }) {
  const pool = (a) => tf.maxPool(a, 2, 2, "valid");
  switch (workload) {
    case "spiral":
      return dense(dense(dense(x, p.w1, p.b1).tanh(), p.w2, p.b2).tanh(), p.wo, p.bo);
    case "mlp":
      return dense(dense(x, p.w1, p.b1, "relu"), p.wo, p.bo);
    case "cnn":
      return dense(pool(convRelu(pool(convRelu(x, p.w1, p.b1)), p.w2, p.b2)).reshape([64, 256]), p.wo, p.bo);
    case "lstm": {
      const inputs = dense(embed(p.emb, x.transpose().flatten()), p.wx, p.b);
      let h = tf.zeros([32, 128]),
        c = h;
      const states = tf.split(inputs, 64).map((input) => {
        const [i, f, g, o] = tf.split(input.add(tf.matMul(h, p.wh)), 4, 1);
        c = f.sigmoid().mul(c).add(i.sigmoid().mul(g.tanh()));
        h = o.sigmoid().mul(c.tanh());
        return h;
      });
      return dense(tf.concat(states, 1).reshape([2048, 128]), p.wo, p.bo).reshape([32, 64, 65]);
    }
    case "gru": {
      let h = tf.zeros([64, 64]);
      for (const input of tf.split(dense(x.transpose([1, 0, 2]).reshape([-1, 28]), p.wx, p.b), 28)) {
        const [xr, xz, xn] = tf.split(input, 3, 1);
        const [hr, hz, hn] = tf.split(tf.matMul(h, p.wh), 3, 1);
        const n = xn.add(xr.add(hr).sigmoid().mul(hn)).tanh();
        h = n.add(xz.add(hz).sigmoid().mul(h.sub(n)));
      }
      return dense(h, p.wo, p.bo);
    }
  }
}

/** variant: 'layers' (model.trainOnBatch) or 'minimize' (optimizer.minimize over `ops`). */
export function makeStep(workload, variant, ops = stockOps) {
  const spec = load(workload);
  const next = cycle(
    spec.batches.map(({ x, y }) => [
      tf.tensor(x, spec.x),
      tf.tensor(oneHot(y, spec.classes), [...spec.y, spec.classes]),
    ]),
  );
  if (variant === "layers") return layersStep(workload, spec, next);

  const p = Object.fromEntries(
    Object.entries(spec.weights).map(([name, w]) => [name, tf.variable(tf.tensor(w.data, w.shape))]),
  );
  const optimizer = adam();
  return () =>
    tf.tidy(() => {
      const [x, y] = next();
      return optimizer
        .minimize(() => crossEntropy(y, forward(workload, p, x, ops)), true, Object.values(p))
        .dataSync()[0];
    });
}
