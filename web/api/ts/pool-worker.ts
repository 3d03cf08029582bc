/** A thread of the rayon pool. */

import { FLAVOURS } from "./flavours.js";
import { nodeModule } from "./platform.js";
import type { PoolStart, RayonExports } from "./pool.js";

async function join({ flavour, module, memory, receiver }: PoolStart, port: { postMessage(message: string): void }) {
  const glue = await FLAVOURS[flavour].glue();
  const instance = { module, memory };
  glue.initSync(instance);
  port.postMessage("ready");
  (glue as unknown as RayonExports).wbg_rayon_start_worker(receiver);
}

const node = nodeModule("node:worker_threads");
if (node?.parentPort) join(node.workerData, node.parentPort);
else self.onmessage = (event) => join(event.data, self).catch(reportError);
