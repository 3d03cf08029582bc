// Finds or installs the Chromium that the tests drive.

import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { chromium } from "playwright-core";
import { ask, run, say } from "./shell.js";

/** @returns {string | undefined} */
export function findChromium() {
  if (process.env.CHROME_PATH) return process.env.CHROME_PATH;
  const folders = process.env.PATH?.split(delimiter) ?? [];
  return ["chromium", "chromium-browser", "google-chrome"]
    .flatMap((name) => folders.map((folder) => join(folder, name)))
    .concat("/Applications/Google Chrome.app/Contents/MacOS/Google Chrome", chromium.executablePath())
    .find((path) => existsSync(path));
}

export async function needChromium() {
  if (findChromium()) return;
  say("installing Chromium (set CHROME_PATH to use a browser of your own)");
  if (process.getuid?.() === 0 && existsSync("/etc/debian_version") && ask("apt-get", "--version")) {
    const options = { env: { DEBIAN_FRONTEND: "noninteractive" }, minutes: 15 };
    await run("apt-get", ["update", "-qq"], options);
    await run("apt-get", ["install", "-qq", "--no-install-recommends", "chromium", "fonts-dejavu-core"], options);
  } else {
    await run("playwright-core", ["install", "--no-shell", "chromium"], { minutes: 15 });
  }
}
