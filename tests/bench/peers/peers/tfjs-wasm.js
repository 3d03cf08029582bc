// TensorFlow.js, wasm backend (XNNPACK), as shipped.
import { makeStep, useWasmBackend } from "../lib/tfjs.js";

export async function prepare(workload, variant) {
  await useWasmBackend();
  return makeStep(workload, variant);
}
