/** The one engine of this thread, and the order of the calls to it. */

import { readFlag, readInteger, readOptions } from "./arguments.js";
import { type Engine, load, type Wasm } from "./load.js";
import type { RawTensor } from "./tensor.js";

let engine: Engine | undefined;
let threadsAskedFor: number | undefined;
/** Settles when the waiting calls have run. Unset while there are none. */
let backlog: Promise<void> | undefined;

/** Runs `job` after every call made so far. */
export function enqueue<T>(job: () => Promise<T>): Promise<T> {
  const result = (backlog ?? Promise.resolve()).then(job);
  const finish = () => {
    if (backlog === finished) backlog = undefined;
  };
  const finished = result.then(finish, finish);
  backlog = finished;
  return result;
}

/**
 * Makes a call to the engine. `prepare` reads the caller's arguments at once and returns the work to do with them.
 * It is told to `copy` when that work has to wait, since the caller may change the arguments meanwhile.
 */
export async function call<T>(prepare: (copy: boolean) => (wasm: Wasm) => T): Promise<T> {
  if (engine && !backlog) return prepare(false)(engine.wasm);
  const work = prepare(true);
  return await enqueue(async () => {
    engine ??= await load(undefined, false);
    return work(engine.wasm);
  });
}

/** Starts the engine, or reports on the running one if that is what was asked for. */
export async function start(options: unknown): Promise<Engine> {
  const given = readOptions("init", options, ["threads", "portable"]);
  const threads = given.threads === undefined ? undefined : readInteger("init: threads", given.threads, 1);
  const portable = readFlag("init: portable", given.portable);
  return await enqueue(async () => {
    if (!engine) {
      engine = await load(threads, portable);
      threadsAskedFor = threads;
    }
    const sameThreads = [undefined, threadsAskedFor, engine.threads].includes(threads);
    if (sameThreads && !(portable && engine.simd === "relaxed")) return engine;
    throw new Error(`init must come first: the engine already runs ${engine.simd} on ${engine.threads} thread(s)`);
  });
}

/** Copies tensors into the engine: into `list` and its buffers, if one is given. */
export function upload(wasm: Wasm, tensors: RawTensor[], list = new wasm.Tensors()): InstanceType<Wasm["Tensors"]> {
  list.clear();
  for (const tensor of tensors) list.push(...tensor);
  return list;
}
