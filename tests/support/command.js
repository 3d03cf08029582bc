// Running the `gradloom` command and other programs, with their output read through pipes.

import assert from "node:assert/strict";
import { execFile, spawn } from "node:child_process";
import { createInterface } from "node:readline";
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

/** Runs a module's source in a new Node process, which has an engine of its own, and parses the JSON it prints. */
export async function inNewProcess(source, options) {
  const { code, stdout, stderr } = await execute(process.execPath, ["--input-type=module", "--eval", source], options);
  assert.equal(code, 0, stderr);
  return JSON.parse(stdout);
}

/** Starts a command that serves until the test ends, and resolves to the address that it prints. */
export async function startServing(t, program, args, options = {}) {
  const child = spawn(program, args, { cwd: ROOT, stdio: ["ignore", "pipe", "inherit"], ...options });
  t.after(() => child.kill());
  for await (const line of createInterface(child.stdout)) {
    const address = line.match(/http:\S+/);
    if (address) return address[0];
  }
  assert.fail("the command ended without printing an address");
}
