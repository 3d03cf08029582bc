// The static server, on a folder made for the test.

import assert from "node:assert/strict";
import { once } from "node:events";
import { mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import { request } from "node:http";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { test } from "node:test";
import { scratchFolder } from "../support/scratch.js";
import { startServer } from "../support/site.js";

/** Serves `site`, which has private files beside it. Returns a client that sends paths as given, unlike `fetch`. */
async function serveSite(t) {
  const parent = scratchFolder(t);
  const folder = join(parent, "site");
  for (const path of ["site/sub", "site-private"]) mkdirSync(join(parent, path), { recursive: true });
  for (const name of ["index.html", "a b.js", "m.wasm", "s.css", "d.json", "i.svg", "shard.gzip", "sub/raw"]) {
    writeFileSync(join(folder, name), name);
  }
  for (const name of ["private.txt", "site-private/index.html"]) writeFileSync(join(parent, name), "private");
  symlinkSync(join(parent, "private.txt"), join(folder, "file-link"));
  symlinkSync(parent, join(folder, "folder-link"));

  const server = await startServer({ folder });
  t.after(server.close);
  const get = async (path, method = "GET") => {
    const [response] = await once(request(server.url, { path, method }).end(), "response");
    return { status: response.statusCode, headers: response.headers, body: await text(response) };
  };
  return { get, parent };
}

test("files come with their media types and the isolation headers", async (t) => {
  const { get } = await serveSite(t);
  for (const [path, type, content] of [
    ["/", "text/html; charset=utf-8", "index.html"],
    ["/a%20b.js?v=1", "text/javascript; charset=utf-8", "a b.js"],
    ["/m.wasm", "application/wasm", "m.wasm"],
    ["/s.css", "text/css; charset=utf-8", "s.css"],
    ["/d.json", "application/json", "d.json"],
    ["/i.svg", "image/svg+xml", "i.svg"],
    ["/shard.gzip", "application/gzip", "shard.gzip"],
    ["/sub/raw", "application/octet-stream", "sub/raw"],
  ]) {
    const { status, headers, body } = await get(path);
    assert.deepEqual([status, headers["content-type"], body], [200, type, content]);
    assert.equal(headers["cross-origin-opener-policy"], "same-origin");
    assert.equal(headers["cross-origin-embedder-policy"], "require-corp");
  }
});

test("nothing outside the folder is served", async (t) => {
  const { get, parent } = await serveSite(t);
  for (const path of [
    "/../private.txt",
    "/sub/../../private.txt",
    "/%2e%2e/private.txt",
    "/..%2fprivate.txt",
    "/..%5cprivate.txt",
    "/%252e%252e/private.txt",
    "/../site-private/",
    `/${parent}/private.txt`,
    "/file-link",
    "/folder-link/private.txt",
  ]) {
    assert.equal((await get(path)).status, 404, path);
  }
});

test("missing files and malformed paths get 404, and the server carries on", async (t) => {
  const { get } = await serveSite(t);
  for (const path of ["/missing.js", "/sub", "/sub/", "/index.html/x", "/%", "/%00", `/${"x".repeat(5000)}`]) {
    assert.equal((await get(path)).status, 404, path);
  }
  assert.equal((await get("/")).status, 200);
});

test("HEAD gives the length alone, and other methods are refused", async (t) => {
  const { get } = await serveSite(t);
  const { status, headers, body } = await get("/m.wasm", "HEAD");
  assert.deepEqual([status, headers["content-length"], body], [200, "6", ""]);
  assert.equal((await get("/", "POST")).status, 405);
});
