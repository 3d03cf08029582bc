/** What differs between Node, a worker and a page. */

/** One of Node's modules, or nothing in a browser. Bundlers leave this alone, as they do not an `import`. */
export function nodeModule<Name extends keyof NodeModules>(name: Name): NodeModules[Name] | undefined {
  return globalThis.process?.getBuiltinModule?.(name) as NodeModules[Name] | undefined;
}

interface NodeModules {
  "node:fs/promises": typeof import("node:fs/promises");
  "node:os": typeof import("node:os");
  "node:worker_threads": typeof import("node:worker_threads");
}

/** A pool needs shared memory and a caller that may block, which a page's main thread may not. */
export function canUsePool(): boolean {
  if (nodeModule("node:worker_threads")) return true;
  return globalThis.crossOriginIsolated && "WorkerGlobalScope" in globalThis && "Worker" in globalThis;
}

export function coreCount(): number {
  return nodeModule("node:os")?.availableParallelism() ?? navigator.hardwareConcurrency ?? 1;
}

export async function readBytes(url: URL): Promise<Uint8Array<ArrayBuffer>> {
  const files = nodeModule("node:fs/promises");
  if (files && url.protocol === "file:") return (await files.readFile(url)) as Uint8Array<ArrayBuffer>;
  const response = await fetch(url);
  if (!response.ok) throw new Error(`could not fetch ${url}: status ${response.status}`);
  return new Uint8Array(await response.arrayBuffer());
}
