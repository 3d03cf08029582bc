/** `gradloom serve`: the playground. */

import type { AddressInfo } from "node:net";
import { fileURLToPath } from "node:url";
import { parseArgs } from "node:util";
import { HOST, serveFolder } from "./server.js";

export async function serve(args: string[]): Promise<void> {
  const { port } = parseArgs({ args, options: { port: { type: "string", default: "8080" } } }).values;
  if (!/^\d+$/.test(port) || Number(port) > 65535) {
    throw new Error(`--port must be a whole number from 0 to 65535, not "${port}"`);
  }
  const site = fileURLToPath(new URL("../..", import.meta.url));
  const server = await serveFolder(site, Number(port)).catch((error) => {
    if (error.code !== "EADDRINUSE") throw error;
    throw new Error(`port ${port} is already in use: choose another with --port N, or any free one with --port 0`);
  });
  console.log(`Gradloom is at http://${HOST}:${(server.address() as AddressInfo).port}/`);
}
