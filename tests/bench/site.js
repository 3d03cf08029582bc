// The repository served to Chromium, cross-origin isolated.

import { HOST, serveFolder } from "../../dist/engine/cli/server.js";
import { ROOT } from "../../scripts/shell.js";
import { launchChromium } from "../support/site.js";

export async function openSite() {
  const browser = await launchChromium();
  const server = await serveFolder(ROOT, 0);
  const requests = [];
  server.on("request", ({ url }) => requests.push(url));
  return {
    browser,
    /** The paths asked for so far. */
    requests,
    /** A fresh page, which can `call` the exports of a module in this folder. */
    async open(module) {
      const page = await browser.newPage();
      await page.goto(`http://${HOST}:${server.address().port}/tests/package/fixtures/blank.html`);
      const call = (name, argument) =>
        page.evaluate(
          async ([url, name, argument]) => (await import(url))[name](argument),
          [`/tests/bench/${module}`, name, argument],
        );
      return { call, close: () => page.close() };
    },
    async close() {
      await browser.close();
      server.close();
    },
  };
}
