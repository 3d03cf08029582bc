// What a page that imports the package and trains has to fetch, and how soon it has taken a step.

import { readFileSync } from "node:fs";
import { gzipSync } from "node:zlib";
import { atMost, number, table } from "./table.js";

const MOST_BYTES = 400_000;
const MOST_MS = 200;
const PLACES = [
  { name: "On the page", call: "onPage", threads: 1 },
  { name: "In a worker, two threads", call: "inWorker", threads: 2 },
];

const kilobytes = (bytes) => `${number(bytes / 1000)} kB`;
const milliseconds = (ms) => `${number(ms)} ms`;
const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];

/** Each visit has empty caches. A file that two threads fetch counts twice. */
async function visit(site, { call, threads }) {
  const page = await site.open("loading-page.js");
  const before = site.requests.length;
  const times = await page.call(call, threads);
  await page.close();
  const files = site.requests.slice(before).filter((path) => path.startsWith("/dist/"));
  return { ...times, bytes: files.reduce((sum, path) => sum + gzipSync(readFileSync(`.${path}`)).length, 0) };
}

export async function loading(site, { rounds }) {
  const rows = [];
  for (const place of PLACES) {
    const visits = [];
    while (visits.length < rounds) visits.push(await visit(site, place));
    const all = (key) => visits.map((visit) => visit[key]);
    rows.push({
      Loading: place.name,
      "Fetched, gzipped": atMost(Math.max(...all("bytes")), MOST_BYTES, kilobytes),
      "Bytes to first step, median": atMost(median(all("sinceBytes")), MOST_MS, milliseconds),
      Best: milliseconds(Math.min(...all("sinceBytes"))),
      "Import to first step, median": milliseconds(median(all("sinceImport"))),
    });
  }
  return table(rows);
}
