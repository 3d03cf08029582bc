// Runs in a contender's page: prepares its step, and times slices of steps.

export const SLICE_MS = 30;
export const CHECKED_STEPS = 3;

let step;
let stepsPerSlice = 1;

/** Resolves to the losses of the first steps. */
export async function prepare({ peer, workload, variant }) {
  step = await (await import(`../peers/${peer}.js`)).prepare(workload, variant);
  const losses = [];
  while (losses.length < CHECKED_STEPS) losses.push(await step());
  return losses;
}

/** Resolves to the last loss. A peer whose step is synchronous is not made to wait. */
export async function repeat(step, count) {
  if (step.many) return step.many(count);
  let loss;
  for (let i = 0; i < count; i++) {
    loss = step();
    if (loss instanceof Promise) loss = await loss;
  }
  return loss;
}

export async function msPerStep(step, count) {
  const start = performance.now();
  const loss = await repeat(step, count);
  const ms = (performance.now() - start) / count;
  if (!Number.isFinite(loss)) throw new Error(`a step returned ${loss}`);
  return ms;
}

/** Trains for about `ms`, and resolves to the time of a step in each slice. */
export async function turn(ms) {
  const slices = [];
  for (const until = performance.now() + ms; performance.now() < until; ) {
    slices.push(await msPerStep(step, stepsPerSlice));
    stepsPerSlice = Math.ceil(SLICE_MS / Math.max(slices.at(-1), 0.001));
    // Lets the page run its pending tasks.
    await new Promise((resolve) => setTimeout(resolve));
  }
  return { slices, memory: step.memory?.() };
}
