// Seconds from a click on Train to each example's goal, and the longest task on the page's main thread meanwhile.

import { cpus } from "node:os";
import { GOALS, Playground } from "../browser/playground.js";
import { launchChromium, startServer } from "../support/site.js";
import { stepRate } from "./step-rate.mjs";

const LONGEST_TASK_MS = 200;
const THREADED_SECONDS = 45;
const MILESTONES = {
  digits: [GOALS.digits, { metric: "val_accuracy", atLeast: 0.98 }],
  names: [GOALS.names],
};

/** Runs in the page. The browser reports only tasks of 50 ms or more. */
function watchTasks() {
  globalThis.longestTask = 0;
  new PerformanceObserver((tasks) => {
    globalThis.longestTask = Math.max(globalThis.longestTask, ...tasks.getEntries().map((task) => task.duration));
  }).observe({ type: "longtask" });
}

async function measure(browser, url, example) {
  const page = await browser.newPage({ viewport: { width: 1366, height: 768 } });
  await page.goto(`${url}#/examples/${example}`);
  const app = new Playground(page);
  await app.button("Train").waitFor();
  await page.evaluate(watchTasks);
  // The click does not wait for the data, so loading it is on the clock.
  const start = performance.now();
  await app.press("Train");
  const rows = [];
  for (const goal of MILESTONES[example]) {
    const step = await app.reaches(goal);
    const seconds = Number(((performance.now() - start) / 1000).toFixed(1));
    const longest = await page.evaluate(() => globalThis.longestTask);
    const threads = await app.metric("threads");
    const late = threads > 1 && goal === GOALS[example] && seconds > THREADED_SECONDS;
    rows.push({
      example,
      threads,
      goal: `${goal.metric} ${goal.atLeast ?? goal.atMost}`,
      step,
      seconds,
      "longest task (ms)": longest || "under 50",
      passed: !late && longest < LONGEST_TASK_MS,
    });
  }
  await page.close();
  return rows;
}

const browser = await launchChromium();
const [rows, rates] = [[], []];
for (const isolated of [true, false]) {
  const server = await startServer({ isolated });
  for (const example of Object.keys(MILESTONES)) rows.push(...(await measure(browser, server.url, example)));
  for (const example of isolated ? [] : Object.keys(MILESTONES))
    rates.push(await stepRate(browser, server.url, example));
  server.close();
}
console.log(`Chromium ${browser.version()} on ${cpus().length} × ${cpus()[0].model}`);
console.table(rows);
console.table(rates);
await browser.close();
process.exitCode = [...rows, ...rates].every((row) => row.passed) ? 0 : 1;
