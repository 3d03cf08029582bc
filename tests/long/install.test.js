// The package works once installed in an empty folder, from its tarball or from git.

import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { execute, inNewProcess, ROOT, startServing } from "../support/command.js";
import { scratchFolder } from "../support/scratch.js";

async function succeed(cwd, program, ...args) {
  const { code, stdout, stderr } = await execute(program, args, { cwd, timeout: 3_600_000 });
  assert.equal(code, 0, stdout + stderr);
  return stdout;
}

const CONSUMER = `
  import { Model, type OpAttrs, runOp } from "gradloom";
  const attrs: OpAttrs["linear"] = { out_features: 2 };
  // @ts-expect-error
  const misspelt: OpAttrs["linear"] = { out_feature: 2 };
  // @ts-expect-error
  await runOp({ op: "relu", inputs: [{ dtype: "f32", shape: [1], data: new Int32Array(1) }] });
  const model = await Model.create({ format: 1, inputs: [], nodes: [{ name: "a", op: "linear", attrs }], outputs: [] });
  const loss: number = (await model.step({})).loss;`;

async function assertInstalls(t, source) {
  const cwd = scratchFolder(t);
  writeFileSync(join(cwd, "package.json"), '{"type": "module"}');
  await succeed(cwd, "npm", "install", source);

  const engine = 'import { init } from "gradloom"; console.log(JSON.stringify(await init({ threads: 2 })));';
  assert.equal((await inNewProcess(engine, { cwd })).threads, 2);

  writeFileSync(join(cwd, "consumer.ts"), CONSUMER);
  await succeed(cwd, `${ROOT}node_modules/.bin/tsc`, "--strict", "--noEmit", "--module", "nodenext", "consumer.ts");

  const command = join(cwd, "node_modules/.bin/gradloom");
  const { val_accuracy } = JSON.parse(await succeed(cwd, command, "train", "spiral", "--json"));
  assert.ok(val_accuracy > 0.95, `spiral reached ${val_accuracy}`);
  await succeed(cwd, command, "train", "digits", "--seconds", "1");

  const url = await startServing(t, command, ["--port", "0"], { cwd });
  const files = (await (await fetch(url)).text()).match(/(?<=href="\.\/)[^"]+/g);
  assert.ok(
    files.some((file) => file.endsWith(".wasm")),
    "the page loads the app",
  );
  for (const file of [...files, "engine/worker.js"]) assert.equal((await fetch(url + file)).status, 200, file);
  return join(cwd, "node_modules/gradloom");
}

test("from the tarball, which has no install script", async (t) => {
  const folder = scratchFolder(t);
  const [{ filename }] = JSON.parse(await succeed(ROOT, "npm", "pack", "--json", "--pack-destination", folder));
  const installed = await assertInstalls(t, join(folder, filename));
  const { scripts } = JSON.parse(readFileSync(join(installed, "package.json"), "utf8"));
  assert.deepEqual(
    Object.keys(scripts).filter((name) => name.endsWith("install")),
    [],
  );
});

test("from git, which builds the last commit from nothing", (t) => assertInstalls(t, `git+file://${ROOT}`));
