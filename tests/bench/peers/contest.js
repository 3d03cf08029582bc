// Times contenders against each other. They take turns, so that a slow spell of the machine hits them all.

import { spawn } from "node:child_process";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";
import { CHECKED_STEPS, SLICE_MS } from "./lib/page.js";
import { ADAM, BATCHES, WORKLOADS } from "./lib/workloads.js";
import { PEERS } from "./roster.js";

const WARM_UP_MS = 400;
/** The peers are mostly JavaScript, which takes longer to reach its full speed. */
const PEER_WARM_UP_MS = 3000;
const TURN_MS = 150;

export const label = ({ peer, variant }) => (variant ? `${peer} (${variant})` : peer);

/** In a page of its own, so that it inherits no other's workers or heap. */
async function openInPage(site, job) {
  const page = await site.open("peers/lib/page.js");
  return { prepare: () => page.call("prepare", job), turn: (ms) => page.call("turn", ms), close: page.close };
}

function openTorch({ workload }) {
  const script = fileURLToPath(new URL("native/torch_peer.py", import.meta.url));
  const job = {
    workload,
    spec: WORKLOADS[workload],
    adam: ADAM,
    batches: BATCHES,
    checkedSteps: CHECKED_STEPS,
    sliceMs: SLICE_MS,
  };
  const python = spawn(process.env.TORCH_PYTHON, [script, JSON.stringify(job)], { stdio: ["pipe", "pipe", "inherit"] });
  python.on("error", ({ message }) => console.error(message));
  const lines = createInterface(python.stdout)[Symbol.asyncIterator]();
  const answer = async () => {
    const { done, value } = await lines.next();
    if (done) throw new Error("PyTorch stopped: is TORCH_PYTHON a Python with torch and numpy?");
    return JSON.parse(value);
  };
  const turn = (ms) => {
    python.stdin.write(`${ms}\n`);
    return answer();
  };
  return { prepare: answer, turn, close: () => python.kill() };
}

/** Adds to each job `{peer, workload, variant}` its first `losses`, its `best` and `median` slice, and its `memory`. */
export async function contest(site, jobs, rounds) {
  const contenders = [];
  try {
    for (const job of jobs) {
      const contender = job.peer === "torch" ? openTorch(job) : await openInPage(site, job);
      contenders.push(Object.assign(contender, { job, turns: [] }));
      contender.losses = await contender.prepare();
      await contender.turn(PEERS[job.peer].browser ? PEER_WARM_UP_MS : WARM_UP_MS);
    }
    for (let round = 0; round < rounds; round++) {
      for (const { turn, turns } of contenders) turns.push(await turn(TURN_MS));
    }
  } finally {
    await Promise.all(contenders.map(({ close }) => close()));
  }
  return contenders.map(({ job, losses, turns }) => {
    const slices = turns.flatMap(({ slices }) => slices).sort((a, b) => a - b);
    return { ...job, losses, best: slices[0], median: slices[slices.length >> 1], memory: turns.at(-1).memory };
  });
}
