// The order in which the build looks for Rust, with stand-ins for the installers.

import assert from "node:assert/strict";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { execute } from "../support/command.js";
import { scratchFolder } from "../support/scratch.js";

/** Looks for Rust on a machine that has only these shell scripts, and `toolchain/bin/rustc` off its PATH. */
async function needRust(t, programs) {
  const home = scratchFolder(t);
  for (const folder of [
    "bin",
    "toolchain/bin",
    "toolchain/lib/rustlib/wasm32-unknown-unknown",
    "toolchain/lib/rustlib/src/rust/library",
  ]) {
    mkdirSync(join(home, folder), { recursive: true });
  }
  const script = (path, body) => writeFileSync(join(home, path), `#!/bin/sh\n${body}\n`, { mode: 0o755 });
  script("toolchain/bin/rustc", `case $1 in --version) echo rustc 1.96.0;; *) echo "$HOME/toolchain";; esac`);
  for (const [name, body] of Object.entries(programs)) script(`bin/${name}`, body);
  writeFileSync(join(home, "log"), "");

  const source = 'import { needRust } from "./scripts/toolchain.js"; await needRust();';
  const env = { HOME: home, PATH: join(home, "bin") };
  const { code, stderr } = await execute(process.execPath, ["--input-type=module", "--eval", source], { env });
  return { code, stderr, tried: readFileSync(join(home, "log"), "utf8").split("\n").filter(Boolean) };
}

const failingMicromamba = 'case $1 in --version) echo 2;; *) echo micromamba >> "$HOME/log"; exit 1;; esac';
const workingRustup = `case $1 in
  which) test -e "$HOME/installed" && echo "$HOME/toolchain/bin/rustc";;
  toolchain) echo rustup >> "$HOME/log"; : > "$HOME/installed";;
esac`;
const installers = { micromamba: failingMicromamba, rustup: workingRustup };

test("a toolchain that has the target and the sources is used as it is", async (t) => {
  const { code, tried } = await needRust(t, { ...installers, rustc: '"$HOME/toolchain/bin/rustc" "$@"' });
  assert.deepEqual([code, tried], [0, []]);
});

test("one without them gives way to micromamba, and then to rustup", async (t) => {
  const rustc = "case $1 in --version) echo rustc 1.96.0;; *) echo $HOME;; esac";
  const { code, tried } = await needRust(t, { ...installers, rustc });
  assert.deepEqual([code, tried], [0, ["micromamba", "rustup"]]);
});

test("with no installer, the error says what to install", async (t) => {
  const { code, stderr } = await needRust(t, {});
  assert.equal(code, 1);
  assert.match(stderr, /Put micromamba or rustup on PATH/);
});
