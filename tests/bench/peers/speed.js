// A training step of Gradloom, beside the peers' and the limit of the core.

import { atLeast, megabytes, number, percent, table, times } from "../table.js";
import { contest, label } from "./contest.js";
import { flops } from "./lib/workloads.js";
import { checkLosses } from "./losses.js";
import { FLOPS as LIMIT_FLOPS } from "./peers/limit.js";
import { LEAST_THREAD_SPEED_UP, PEERS, SPECS, TARGETS } from "./roster.js";

function jobsOf(workload, { peers, variants }) {
  return peers
    .filter((peer) => PEERS[peer].workloads.includes(workload))
    .flatMap((peer) =>
      (peer === "gradloom" ? variants : (PEERS[peer].variants ?? [""])).map((variant) => ({ peer, workload, variant })),
    );
}

const gflops = ({ peer, workload, best }) => (peer === "limit" ? LIMIT_FLOPS : flops(SPECS[workload])) / best / 1e6;

function progress(row) {
  const figure = (value) => number(value).padStart(7);
  const name = `${row.workload.padEnd(11)}${label(row).padEnd(21)}${figure(gflops(row))} GFLOP/s`;
  if (row.peer === "limit") return name;
  const losses = row.losses.map((loss) => loss.toFixed(6)).join(" ");
  return `${name}  best${figure(row.best)} ms  median${figure(row.median)} ms  losses ${losses}`;
}

/** A figure is left out if one of its contenders did not run. */
function summary(workload, rows, limit) {
  const [fused, portable, threads] = PEERS.gradloom.variants.map((name) =>
    rows.find(({ variant }) => variant === name),
  );
  const [rival] = rows.filter(({ peer }) => PEERS[peer].browser).sort((a, b) => a.best - b.best);
  const torch = rows.find(({ peer }) => peer === "torch");
  const target = { threads: LEAST_THREAD_SPEED_UP, ...TARGETS[workload] };
  const share = (row) => row && limit && atLeast(gflops(row) / limit, target[row.variant], percent);
  return {
    Workload: workload,
    "Step, ms": fused && number(fused.best),
    "Fastest browser peer, ms": rival && `${number(rival.best)}, ${label(rival)}`,
    "Against it": fused && rival && atLeast(rival.best / fused.best, target.peer, times),
    "Share of the limit": share(fused),
    "With `portable`": share(portable),
    "Two threads": fused && threads && atLeast(fused.best / threads.best, target.threads, times),
    "Native PyTorch, ms": torch && number(torch.best),
    "Peak memory": fused && megabytes(fused.memory.peak),
  };
}

export async function speed(site, options) {
  const results = new Map();
  for (const workload of options.workloads) {
    const rows = await contest(site, jobsOf(workload, options), options.rounds);
    for (const row of rows) console.error(progress(row));
    checkLosses(rows);
    results.set(workload, rows);
  }
  // The best of the whole run, so that a slow spell cannot lower the bar.
  const limits = [...results.values()].flat().filter(({ peer }) => peer === "limit");
  const limit = limits.length > 0 ? Math.max(...limits.map(gflops)) : undefined;
  const rows = [...results].map(([workload, rows]) => summary(workload, rows, limit));
  return table(rows) + (limit ? `\n\nThe limit of one core is ${number(limit)} GFLOP/s.` : "");
}
