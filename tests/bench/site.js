// The repository served to Chromium, cross-origin isolated.

import { ROOT } from "../../scripts/shell.js";
import { launchChromium, startServer } from "../support/site.js";

export async function openSite() {
  const browser = await launchChromium();
  const server = await startServer({ folder: ROOT });
  return {
    browser,
    /** A fresh page, which can `call` the exports of a module in this folder. */
    async open(module) {
      const page = await browser.newPage();
      await page.goto(`${server.url}tests/package/fixtures/blank.html`);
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
