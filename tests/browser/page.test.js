import assert from "node:assert/strict";
import { test } from "node:test";
import { useSite } from "./visit.js";

const visit = useSite();

function overflow(page) {
  return page.locator("html").evaluate((root) => ({
    sideways: root.scrollWidth > root.clientWidth,
    down: root.scrollHeight > root.clientHeight,
  }));
}

test("every example fits a laptop's screen, and a phone's width", async (t) => {
  const app = await visit(t, "");
  for (const [title, result] of Object.entries({ Spiral: "class 1", Digits: "of 24 right", Names: "Written by" })) {
    await app.page.getByRole("link", { name: title }).click();
    await app.sees(app.result, result);
    await app.page.setViewportSize({ width: 1366, height: 768 });
    assert.deepEqual(await overflow(app.page), { sideways: false, down: false }, title);
    await app.page.setViewportSize({ width: 390, height: 844 });
    assert.deepEqual(await overflow(app.page), { sideways: false, down: true }, title);
  }
});

test("a layer is added and moved by touch", async (t) => {
  const app = await visit(t, "", { viewport: { width: 390, height: 844 }, hasTouch: true, isMobile: true });
  await app.button("Add tanh").tap();
  await app.button("Move down").tap();
  assert.deepEqual((await app.layers()).slice(0, 3), ["hidden1", "relu1", "tanh1"]);
});

test("an unknown address is named", async (t) => {
  const app = await visit(t, "#/examples/nothing");
  await app.sees(app.page.getByRole("alert"), "There is no page at “#/examples/nothing”");
  await app.page.getByRole("link", { name: "Spiral" }).click();
  await app.page.getByRole("alert").waitFor({ state: "detached" });
});

test("markup in a node's name stays text", async (t) => {
  const markup = "<img src=x>";
  const rename = async (route) => {
    const text = await (await route.fetch()).text();
    await route.fulfill({ body: text.replaceAll("hidden1", markup) });
  };
  const app = await visit(t, "", { prepare: (context) => context.route("**/examples/spiral.json", rename) });
  await app.sees(app.card(markup), markup);
  assert.equal(await app.page.locator("main img").count(), 0);
});
