// The physical limit of one core: f32x4 arithmetic on independent accumulators, no memory traffic.
// Each is updated by acc = relaxed_madd(a, b, acc).

import { cycle } from "../lib/workloads.js";

/** The best number of them depends on the processor, so the slices take turns. */
const ACCUMULATORS = [8, 10, 12, 13];
const UPDATES = 1_560_000;

export const FLOPS = 8 * UPDATES;

const leb = (n) => (n < 128 ? [n] : [(n & 127) | 128, ...leb(n >> 7)]);
const sized = (bytes) => [...leb(bytes.length), ...bytes];
const section = (id, ...bytes) => [id, ...sized(bytes)];
const [I32, F32, V128] = [0x7f, 0x7d, 0x7b];
const [GET, SET, TEE, LOOP, VOID, BR_IF, END, I32_CONST, I32_SUB] = [
  0x20, 0x21, 0x22, 0x03, 0x40, 0x0d, 0x0b, 0x41, 0x6b,
];
const [SPLAT, EXTRACT_LANE, ADD, RELAXED_MADD] = [19, 31, 228, 261].map((op) => [0xfd, ...leb(op)]);

/** A module exporting run(iterations: i32, a: f32, b: f32): f32. */
function assemble(count) {
  const [N, A, B] = [0, 3, 4];
  const accs = Array.from({ length: count }, (_, i) => 5 + i);
  const update = (acc) => [GET, A, GET, B, GET, acc, RELAXED_MADD, SET, acc];
  // biome-ignore format: a line for each group of instructions
  const body = [
    1, 2 + count, V128,
    GET, 1, SPLAT, SET, A, GET, 2, SPLAT, SET, B,
    accs.map((acc) => [GET, acc - 1, GET, A, ADD, SET, acc]), // distinct, so that no two chains merge
    LOOP, VOID, accs.map(update), GET, N, I32_CONST, 1, I32_SUB, TEE, N, BR_IF, 0, END,
    GET, A, accs.map((acc) => [GET, acc, ADD]), EXTRACT_LANE, 0, END,
  ].flat(Infinity);
  // biome-ignore format: a line for each section
  return Uint8Array.from([
    0, 0x61, 0x73, 0x6d, 1, 0, 0, 0,
    ...section(1, 1, 0x60, 3, I32, F32, F32, 1, F32),
    ...section(3, 1, 0),
    ...section(7, 1, ...sized([...new TextEncoder().encode('run')]), 0, 0),
    ...section(10, 1, ...sized(body)),
  ]);
}

export function prepare() {
  const next = cycle(
    ACCUMULATORS.map((count) => {
      const { run } = new WebAssembly.Instance(new WebAssembly.Module(assemble(count))).exports;
      return () => run(UPDATES / count, 0.5, 0.25);
    }),
  );
  const many = (steps) => Array.from({ length: steps }, next()).at(-1);
  return Object.assign(() => many(1), { many });
}
