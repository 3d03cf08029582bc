// How the cost of a step grows with the size of the model, and with the steps already taken.

import { contest } from "./peers/contest.js";
import { SCALED } from "./peers/lib/models.js";
import { atMost, megabytes, number, table, times } from "./table.js";

const MOST_GROWTH = 12;
/** Leaves room for the noise between two timings of the same work. */
const AS_FAST = 1.05;
const AGED = ["spiral", "mlp", "small conv net", "small LSTM"];

async function tenfold(site, name, rounds) {
  const jobs = [1, 10].map((n) => ({ peer: "gradloom", workload: `${name} x${n}`, variant: "fused" }));
  const [small, large] = await contest(site, jobs, rounds);
  // The engine's own memory would flatter the ratio.
  const [less, more] = [small, large].map(({ memory }) => memory.peak - memory.idle);
  return {
    "Ten times the": name,
    "Step, ms": `${number(small.best)} → ${number(large.best)}`,
    "Time ratio": atMost(large.best / small.best, MOST_GROWTH, times),
    "Model's memory": `${megabytes(less)} → ${megabytes(more)}`,
    "Memory ratio": atMost(more / less, MOST_GROWTH, times),
  };
}

async function aged(site, workload, rounds) {
  const page = await site.open("scaling-page.js");
  // These slices are short, so it takes more of them to find a quiet one.
  const { early, late, growth } = await page.call("age", { workload, rounds: 4 * rounds });
  await page.close();
  return {
    Workload: workload,
    "Step 100, ms": number(early),
    "Step 10,000, ms": number(late),
    Ratio: atMost(late / early, AS_FAST, times),
    "Memory gained": megabytes(growth),
  };
}

export async function scaling(site, { rounds }) {
  const [sizes, ages] = [[], []];
  for (const name of Object.keys(SCALED)) sizes.push(await tenfold(site, name, rounds));
  for (const workload of AGED) ages.push(await aged(site, workload, rounds));
  return `${table(sizes)}\n\n${table(ages)}`;
}
