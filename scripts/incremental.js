// Skips the build steps whose inputs have not changed.

import { createHash } from "node:crypto";
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { say } from "./shell.js";

const STAMPS = "build/stamps";

/**
 * The file at `path`, or all the files beneath it.
 * @param {string} path
 * @returns {string[]}
 */
export function filesIn(path) {
  if (!statSync(path).isDirectory()) return [path];
  return readdirSync(path)
    .sort()
    .flatMap((name) => filesIn(join(path, name)));
}

/**
 * Calls `make`, unless its outputs exist and were made from these same inputs and settings.
 * @param {{ name: string, inputs: string[], outputs: string[], settings?: object }} description
 * @param {() => Promise<unknown>} make
 */
export async function step({ name, inputs, outputs, settings = {} }, make) {
  const hash = createHash("sha256").update(JSON.stringify(settings));
  for (const file of inputs.flatMap(filesIn)) hash.update(file).update(readFileSync(file));
  const digest = hash.digest("hex");
  const stamp = join(STAMPS, name.replaceAll(" ", "-"));
  if ([stamp, ...outputs].every((path) => existsSync(path)) && readFileSync(stamp, "utf8") === digest) return;

  say(`building the ${name}`);
  const start = performance.now();
  rmSync(stamp, { force: true });
  await make();
  mkdirSync(STAMPS, { recursive: true });
  writeFileSync(stamp, digest);
  say(`built the ${name} in ${Math.round((performance.now() - start) / 1000)} s`);
}
