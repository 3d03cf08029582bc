// Running other programs. Progress goes to standard error, so that `npm pack --json` stays readable.

import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { fileURLToPath } from "node:url";

export const ROOT = fileURLToPath(new URL("..", import.meta.url));

/** @typedef {{ env?: Record<string, string>, minutes?: number, capture?: "quiet" | "echo" }} RunOptions */

const running = new AbortController();

/** @param {string} message */
export function say(message) {
  console.error(`gradloom: ${message}`);
}

/**
 * Runs a program, and fails if it does or if it outlasts `minutes`. Returns its output when asked to `capture` it.
 * @param {string} program
 * @param {string[]} args
 * @param {RunOptions} [options]
 */
export async function run(program, args, { env, minutes, capture } = {}) {
  const child = spawn(program, args, {
    env: { ...process.env, ...env },
    stdio: ["ignore", capture ? "pipe" : process.stderr, "inherit"],
    timeout: minutes && minutes * 60_000,
    signal: running.signal,
  });
  let output = "";
  child.stdout?.setEncoding("utf8").on("data", (text) => {
    output += text;
    if (capture === "echo") process.stdout.write(text);
  });
  const [code] = await once(child, capture ? "close" : "exit");
  if (code !== 0) {
    const outcome = child.killed ? `did not finish in ${minutes} minutes` : "failed";
    throw new Error(`\`${program} ${args.join(" ")}\` ${outcome}`);
  }
  return output;
}

/**
 * What a program prints, or nothing if it is missing or fails.
 * @param {string} program
 * @param {string[]} args
 * @returns {string | undefined}
 */
export function ask(program, ...args) {
  const { status, stdout } = spawnSync(program, args, { encoding: "utf8", timeout: 60_000 });
  return status === 0 ? stdout.trim() : undefined;
}

/**
 * Runs a script's body in the repository's folder. A failure stops the programs still running, and ends in one line.
 * @param {() => Promise<void>} body
 */
export async function main(body) {
  process.chdir(ROOT);
  try {
    await body();
  } catch (error) {
    running.abort();
    say(error instanceof Error ? error.message : String(error));
    process.exit(1);
  }
}
