import assert from "node:assert/strict";
import { availableParallelism } from "node:os";
import { describe, test } from "node:test";
import { GOALS } from "./playground.js";
import { useSite } from "./visit.js";

describe("with cross-origin isolation", () => {
  const visit = useSite();

  for (const [example, within] of Object.entries({ digits: 1500, names: 1000 })) {
    test(`${example} reaches its goal within ${within} steps, on several threads`, async (t) => {
      const app = await visit(t, `#/examples/${example}`);
      await app.press("Train");
      t.diagnostic(`reached at step ${await app.reaches({ ...GOALS[example], within })}`);
      assert.ok((await app.metric("threads")) >= Math.min(2, availableParallelism()));
      if (example === "names") await app.sees(app.result.getByRole("listitem").first(), /^[a-z]{2}/);
    });
  }
});

describe("without cross-origin isolation", () => {
  const visit = useSite({ isolated: false });

  for (const [example, atMost] of Object.entries({ digits: 0.5, names: 2.5 })) {
    test(`${example} learns on one thread, and says so`, async (t) => {
      const app = await visit(t, `#/examples/${example}`);
      await app.press("Train");
      await app.reaches({ metric: "val_loss", atMost, within: 1000 });
      assert.equal(await app.metric("threads"), 1);
      await app.sees(app.status, /one thread/i);
    });
  }
});
