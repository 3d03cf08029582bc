/**
 * Gradloom's package. Every call returns a promise, reads its arguments before it returns, and runs in call order.
 * The engine loads on the first call that needs it.
 */

import { type Dim, type ModelDocument, toJson } from "./document.js";
import { call, enqueue, start } from "./engine.js";
import type { OpSchema } from "./schema.js";

export type { Attrs, Dim, ModelDocument, ModelInput, ModelNode } from "./document.js";
export { Model } from "./model.js";
export type { NodeProfile, Profile } from "./profile.js";
export type { OpAttrs } from "./reference.js";
export { type OpCall, type OpResult, runOp } from "./run-op.js";
export type * from "./schema.js";
export type { Tensor, Tensors } from "./tensor.js";

export interface InitOptions {
  /** The default is one for each core, up to eight. The number never changes a result. */
  threads?: number;
  /** Forgoes fused multiply-add, so that results are the same bits on every machine. */
  portable?: boolean;
}

export interface EngineInfo {
  simd: "simd128" | "relaxed";
  threads: number;
}

export interface Report {
  /** Every shape that could be inferred, by name. */
  shapes: Record<string, Dim[]>;
  problems: { node: string; message: string }[];
  /** How many trainable numbers each node has. */
  parameters: Record<string, number>;
}

/** Chooses how the engine runs, and reports what it really got. Optional, but it must come before other calls. */
export async function init(options: InitOptions = {}): Promise<EngineInfo> {
  const { simd, threads } = await start(options);
  return { simd, threads };
}

/** The reference of every operator and optimizer. */
export async function ops(): Promise<OpSchema[]> {
  return await enqueue(async () => JSON.parse((await import("./reference.js")).json));
}

/** Infers what it can of a document, however unfinished, and lists its problems. */
export function check(document: ModelDocument): Promise<Report> {
  return call(() => {
    const json = toJson(document);
    return (wasm) => {
      const { shapes, problems, parameters } = wasm.check(json);
      return { shapes: Object.fromEntries(shapes), problems, parameters: Object.fromEntries(parameters) };
    };
  });
}
