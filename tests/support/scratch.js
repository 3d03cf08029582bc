// Folders that last as long as a test.

import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

export function scratchFolder(t) {
  const folder = mkdtempSync(join(tmpdir(), "gradloom-"));
  t.after(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}
