// Works around a bug in Node 20's baseline WebAssembly compiler (Liftoff, in V8 11.3).
//
// For `memory.atomic.wait32` it spills the address as eight bytes into a slot of four, which zeroes the function's
// last local. Whether that matters depends on how LLVM numbered the locals; when it does, a woken thread spins for
// ever. So each wait moves into a function of its own, whose last local is spare.

import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { run } from "./shell.js";

/**
 * @param {string} name
 * @param {string} instruction
 */
function wrapper(name, instruction) {
  return `(func ${name} (param i32 i32 i64) (result i32) (local $spare i64)
    (${instruction} (local.get 0) (local.get 1) (local.get 2)))`;
}

/**
 * Rewrites a module in place. Optimising it afterwards would undo that.
 * @param {string} wasm
 * @param {boolean} keepNames
 */
export async function isolateWaits(wasm, keepNames) {
  const wat = `${wasm}.wat`;
  const features = await run("wasm-opt", ["--quiet", wasm, "--print-features", "--emit-text", "-o", wat], {
    capture: "quiet",
  });
  /** @type {Map<string, string>} */
  const names = new Map();
  const text = readFileSync(wat, "utf8").replace(/(?<=^ *\()memory\.atomic\.wait32.*$/gm, (instruction) => {
    if (!names.has(instruction)) names.set(instruction, `$isolated_wait_${names.size}`);
    return `call ${names.get(instruction)}`;
  });
  const wrappers = [...names].map(([instruction, name]) => wrapper(name, instruction));
  writeFileSync(wat, `${text.slice(0, text.lastIndexOf(")"))}${wrappers.join("\n")})`);
  await run("wasm-opt", [
    "--quiet",
    wat,
    ...features.trim().split("\n"),
    ...(keepNames ? ["--debuginfo"] : []),
    "-o",
    wasm,
  ]);
  rmSync(wat);
}
