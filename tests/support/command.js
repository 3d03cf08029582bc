// Running the `gradloom` command and other programs, with their output read through pipes.

import { execFile } from "node:child_process";
import { fileURLToPath } from "node:url";

export const ROOT = fileURLToPath(new URL("../..", import.meta.url));
export const COMMAND = `${ROOT}dist/engine/cli/main.js`;

/** Resolves to `{ code, stdout, stderr }`. A program that hangs is killed, and its code is null. */
export function execute(program, args, options = {}) {
  return new Promise((resolve) => {
    execFile(program, args, { cwd: ROOT, timeout: 300_000, maxBuffer: 2 ** 26, ...options }, (error, stdout, stderr) =>
      resolve({ code: error ? error.code : 0, stdout, stderr }),
    );
  });
}

export function gradloom(...args) {
  return execute(process.execPath, [COMMAND, ...args]);
}
