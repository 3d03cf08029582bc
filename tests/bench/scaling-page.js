// Runs in a page: times a model late in its training against new ones early in theirs.

import { convert } from "./peers/lib/gradloom.js";
import { msPerStep, repeat } from "./peers/lib/page.js";
import { start, trainer } from "./peers/peers/gradloom.js";

const STEPS_PER_SLICE = 50;

/** The best slices from step 100 and from step 10,000 on, and how much the memory grew between those steps. */
export async function age({ workload, rounds }) {
  const memory = await start("fused");
  const model = convert(workload);
  const old = await trainer(model);
  await repeat(old, 100);
  const before = memory.buffer.byteLength;
  await repeat(old, 9_900);
  const growth = memory.buffer.byteLength - before;

  let [early, late] = [Infinity, Infinity];
  for (let round = 0; round < rounds; round++) {
    const young = await trainer(model);
    await repeat(young, 100);
    early = Math.min(early, await msPerStep(young, STEPS_PER_SLICE));
    late = Math.min(late, await msPerStep(old, STEPS_PER_SLICE));
  }
  return { early, late, growth };
}
