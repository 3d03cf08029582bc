import assert from "node:assert/strict";
import { readFile } from "node:fs/promises";
import { test } from "node:test";
import { DIST } from "../support/site.js";
import { useSite } from "./visit.js";

const visit = useSite();
const SPIRAL = ["hidden1", "relu1", "hidden2", "relu2", "scores", "loss"];

test("open digits, edit a form, add a layer, train: curves and predictions move", async (t) => {
  const app = await visit(t, "");
  await app.page.getByRole("link", { name: "Digits" }).click();
  await app.sees(app.model, "5,994 parameters");

  await app.select("conv1");
  await app.type("out_channels", "12");
  await app.sees(app.card("conv1"), /batch × 12 × 24 × 24.*312 parameters/);

  await app.select("flat");
  await app.page.getByRole("searchbox").fill("drop");
  await app.press("Add dropout");
  await app.type("p", "0.1");
  await app.sees(app.card("dropout1"), "batch × 256");
  assert.deepEqual((await app.layers()).slice(-4), ["flat", "dropout1", "scores", "loss"]);

  await app.ready();
  await app.sees(app.result, "of 24 right");
  assert.ok((await app.result.locator(".wrong").count()) > 12);
  await app.press("Train");
  await app.reaches({ metric: "val_accuracy", atLeast: 0.9, within: 1000 });
  await app.press("Pause");
  await app.sees(app.result, /(19|2\d) of 24 right/);
  const curves = await app.page.locator("polyline").evaluateAll((lines) => lines.map((line) => line.points.length));
  assert.equal(curves.filter((points) => points >= 2).length, 4);
  await app.sees(app.result, "MNIST");
});

test("a shape error shows on its card while typing, and Train says why it cannot start", async (t) => {
  const app = await visit(t, "#/examples/digits");
  await app.select("conv2");
  await app.type("kernel_size", "15");
  await app.sees(app.card("conv2").locator(".warning"), /15.*12|12.*15/);
  await app.sees(app.status, /Cannot train yet. conv2/);
  await app.sees(app.card("pool1"), "batch × 8 × 12 × 12");
  await app.button("Train").click({ force: true });
  assert.ok(await app.button("Train").isDisabled());

  await app.type("kernel_size", "3, 5");
  await app.sees(app.card("conv2"), "batch × 16 × 10 × 8");
  await app.trainFor(1);
});

test("a model that does not fit its data is explained on its card", async (t) => {
  const app = await visit(t, "");
  await app.select("scores");
  await app.type("out_features", "1");
  await app.sees(app.card("scores").locator(".warning"), "2 classes");
  await app.sees(app.status, "Cannot train yet");
  await app.type("out_features", "2");
  await app.trainFor(1);
});

test("limits come from the schema, and typed text stays as typed", async (t) => {
  const app = await visit(t, "");
  for (const text of ["0", "2.5", "<b>x</b>"]) {
    await app.type("out_features", text);
    await app.sees(app.card("hidden1"), "out_features must be a whole number, from 1 to");
    assert.equal(await app.field("out_features").inputValue(), text);
  }
  await app.type("out_features", "7");
  await app.field("out_features slider").press("ArrowRight");
  await app.sees(app.card("hidden1"), "batch × 8");
  assert.equal(await app.field("out_features").inputValue(), "8");
  await app.sees(app.card("hidden1"), "24 parameters");
  await app.field("bias").uncheck();
  await app.sees(app.card("hidden1"), "16 parameters");
});

test("layers are moved by keyboard or by dragging, removed, and brought back", async (t) => {
  const app = await visit(t, "");
  await app.select("relu1");
  await app.button("Move up").press("Enter");
  await app.sees(app.card("relu1"), "batch × 2");
  assert.deepEqual((await app.layers()).slice(0, 2), ["relu1", "hidden1"]);

  await app.card("relu1").dragTo(app.card("hidden1"));
  assert.deepEqual(await app.layers(), SPIRAL);

  await app.select("hidden2");
  await app.press("Remove");
  await app.sees(app.model, "162 parameters");
  await app.trainFor(1);
  await app.press("Undo");
  assert.deepEqual(await app.layers(), SPIRAL);
});

test("a two-input operator makes a skip connection that trains", async (t) => {
  const app = await visit(t, "");
  await app.select("relu2");
  await app.page.getByRole("searchbox").fill("add");
  await app.page.keyboard.press("Enter");
  await app.form.getByRole("combobox").nth(1).selectOption("relu1");
  await app.sees(app.card("add1"), "add(relu2, relu1)");
  await app.press("Train");
  await app.reaches({ metric: "val_accuracy", atLeast: 0.9, within: 50_000 });
});

test("every operator has a form with all of its attributes, at values within their limits", async (t) => {
  const app = await visit(t, "");
  const search = app.page.getByLabel("Search operators");
  for (const { name, kind, summary, attrs } of JSON.parse(await readFile(`${DIST}/engine/ops.json`, "utf8"))) {
    await search.fill(name);
    await app.page.keyboard.press("Enter");
    await app.sees(app.form, summary);
    const fields = await app.form.locator("[data-attribute]").evaluateAll((fields) =>
      fields.map((field) => ({
        name: field.dataset.attribute,
        usable: field.querySelector("label :is(input, select)") !== null && !field.querySelector(".warning"),
      })),
    );
    const usable = fields.filter((field) => field.usable).map((field) => field.name);
    assert.deepEqual(usable.sort(), attrs.map((attribute) => attribute.name).sort(), name);
    if (kind === "layer") await app.button("Undo").press("Enter");
  }
});

test("edits outlast a change of example, until Restore", async (t) => {
  const app = await visit(t, "");
  await app.type("out_features", "5");
  await app.page.getByRole("link", { name: "Names" }).click();
  await app.sees(app.card("memory"), "batch × time × 64");
  assert.equal(await app.page.title(), "Names · Gradloom");
  await app.page.goBack();
  await app.sees(app.card("hidden1"), "batch × 5");
  await app.press("Restore");
  await app.sees(app.card("hidden1"), "batch × 32");
  assert.equal(await app.field("out_features").inputValue(), "32");
});
