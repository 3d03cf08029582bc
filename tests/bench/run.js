// Sets up and runs the benchmarks. See README.md.

import { cpus, loadavg } from "node:os";
import { parseArgs } from "node:util";
import { ask, main, run, say } from "../../scripts/shell.js";
import { needNodeModules } from "../../scripts/toolchain.js";
import { loading } from "./loading.js";
import { PEERS, SPECS } from "./peers/roster.js";
import { speed } from "./peers/speed.js";
import { scaling } from "./scaling.js";

const PARTS = { speed, scaling, loading };

function choose(what, names, known) {
  const unknown = names?.find((name) => !known.includes(name));
  if (unknown !== undefined) throw new Error(`unknown ${what} "${unknown}": use ${known.join(", ")}`);
  return names ? [...new Set(names)] : known;
}

function readOptions() {
  const text = { type: "string" };
  const { values, positionals } = parseArgs({
    options: { peers: text, workloads: text, variants: text, rounds: text, "no-build": { type: "boolean" } },
    allowPositionals: true,
  });
  const rounds = Number(values.rounds ?? 8);
  if (!Number.isInteger(rounds) || rounds < 1) throw new Error("--rounds must be a whole number from 1");
  const peers = Object.keys(PEERS).filter((peer) => peer !== "torch" || process.env.TORCH_PYTHON);
  const narrowed = values.peers || values.workloads || values.variants;
  const parts = narrowed ? ["speed"] : undefined;
  return {
    parts: choose("part", positionals.length > 0 ? positionals : parts, Object.keys(PARTS)),
    peers: choose("peer", values.peers?.split(","), peers),
    workloads: choose("workload", values.workloads?.split(","), Object.keys(SPECS)),
    variants: choose("variant", values.variants?.split(","), PEERS.gradloom.variants),
    rounds,
    build: !values["no-build"],
  };
}

async function needPeers() {
  const here = "--prefix=tests/bench/peers";
  if (ask("npm", "ls", here) !== undefined) return;
  say("installing the peers");
  await run("npm", ["ci", here, "--ignore-scripts"]);
}

await main(async () => {
  const options = readOptions();
  if (options.build) {
    await needNodeModules();
    await run(process.execPath, ["scripts/build.js", "engine", "ops", "ts"]);
  }
  if (options.parts.includes("speed") && options.peers.some((peer) => PEERS[peer].browser)) await needPeers();
  // Imported late, since they need the npm dependencies and the build.
  await (await import("../../scripts/browser.js")).needChromium();
  const site = await (await import("./site.js")).openSite();
  try {
    const reports = [`Chromium ${site.browser.version()}, ${cpus().length} x ${cpus()[0].model}, load ${loadavg()[0]}`];
    for (const part of options.parts) reports.push(await PARTS[part](site, options));
    console.log(`\n${reports.join("\n\n")}`);
  } finally {
    await site.close();
  }
});
