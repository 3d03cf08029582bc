/** The engine's trainer with its data files, as the worker and the command line both use it. */

import type { Wasm } from "../load.js";
import { readBytes } from "../platform.js";
import type { Problem, TrainingEvent } from "../protocol.js";

/** The folder that holds `examples/` and `data/`. */
export const SITE = new URL("../../", import.meta.url);

export class Trainer {
  /** Loads, steers and advances the session. */
  readonly core: InstanceType<Wasm["Trainer"]>;
  readonly #wasm: Wasm;
  /** Each file that the engine has or is about to have, so that a later load joins a download under way. */
  readonly #files = new Map<string, Promise<void>>();

  constructor(wasm: Wasm) {
    this.#wasm = wasm;
    this.core = new wasm.Trainer();
  }

  /** Gives the engine the data files that `example` needs. */
  async fetchData(example: string, onProgress?: (done: number, total: number) => void): Promise<void> {
    const paths = this.#wasm.Trainer.paths(example);
    if (paths.length === 0) return;
    let done = 0;
    let failed = false;
    onProgress?.(done, paths.length);
    const arrivals = paths.map(async (path) => {
      await this.#fetchOnce(path);
      if (!failed) onProgress?.(++done, paths.length);
    });
    await Promise.all(arrivals).catch((error) => {
      failed = true;
      throw error;
    });
  }

  takeEvents(): TrainingEvent[] {
    return JSON.parse(this.core.takeEvents());
  }

  #fetchOnce(path: string): Promise<void> {
    const arrival =
      this.#files.get(path) ??
      readData(path)
        .then((bytes) => this.core.addFile(path, bytes))
        .catch((error) => {
          this.#files.delete(path);
          const message = `file "${path}": ${error.message}`;
          throw new Error(message, { cause: ["data", message] });
        });
    this.#files.set(path, arrival);
    return arrival;
  }
}

async function readData(path: string): Promise<Uint8Array> {
  const url = new URL(path, SITE);
  if (!url.href.startsWith(`${SITE}data/`)) throw new Error("only files in Gradloom's own data/ folder can be read");
  const unpacked = new Blob([await readBytes(url)]).stream().pipeThrough(new DecompressionStream("gzip"));
  const bytes = await new Response(unpacked).arrayBuffer().catch(() => {
    throw new Error("it is damaged, or not gzipped");
  });
  return new Uint8Array(bytes);
}

/** The place and cause of anything that a `Trainer` throws. */
export function problemOf(error: unknown): Problem {
  if (!(error instanceof Error)) return { node: "", message: String(error) };
  const [node, message] = Array.isArray(error.cause) ? error.cause : ["", error.message];
  return { node, message };
}
