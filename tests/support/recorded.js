// The recorded training runs, and the comparison with them.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";

const read = (name) => JSON.parse(readFileSync(new URL(`../training/${name}.json`, import.meta.url), "utf8"));

export const runs = Object.fromEntries(["mlp", "cnn", "residual", "lstm", "gru"].map((name) => [name, read(name)]));

/** Asserts that what `replay` gave is within the run's tolerance of what was recorded. */
export function assertMatches(name, { losses, weights, prediction }) {
  const run = runs[name];
  const assertClose = (place, got, want) => {
    assert.equal(got.length, want.length, `${name}: the length of ${place}`);
    for (const [i, value] of want.entries()) {
      const close = Math.abs(got[i] - value) <= run.atol + run.rtol * Math.abs(value);
      assert.ok(close, `${name}: ${place}[${i}] is ${got[i]}, not ${value}`);
    }
  };
  const assertTensor = (place, got, want) => {
    assert.deepEqual([got.dtype, got.shape], [want.dtype, want.shape], `${name}: the type of ${place}`);
    assertClose(place, got.data, want.data);
  };
  assertClose("losses", losses, run.losses);
  assert.deepEqual(Object.keys(weights).sort(), Object.keys(run.final_weights).sort());
  for (const [key, want] of Object.entries(run.final_weights)) assertTensor(key, weights[key], want);
  assertTensor("prediction", prediction, run.final_prediction);
}
