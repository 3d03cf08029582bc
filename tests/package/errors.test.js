// Every mistake gets an error that names its place and its cause, and the engine works afterwards.

import assert from "node:assert/strict";
import { test } from "node:test";
import { check, Model, runOp } from "gradloom";
import { batch, classifier, f32, i32 } from "../support/models.js";

/** Takes a promise, so that a call that throws instead of rejecting fails the test. */
function assertRejects(promise, ...patterns) {
  return assert.rejects(promise, (error) => {
    assert.ok(error instanceof Error);
    for (const pattern of patterns) assert.match(error.message, pattern);
    return true;
  });
}

const firstStep = await (await Model.create(classifier())).step(batch());

const BAD_NODES = [
  ["a cycle", { inputs: ["out"] }, /cycle/],
  ["a dangling input", { inputs: ["nowhere"] }, /nowhere/],
  ["mismatched shapes", { op: "add", inputs: ["hidden", "x"] }, /4.*2/],
  ["an unknown operator", { op: "wobble" }, /wobble/],
  ["an unknown attribute", { attrs: { slope: 1 } }, /slope/],
  ["a value out of range", { op: "dropout", attrs: { p: 1.5 } }, /\bp\b.*1\.5/],
];

for (const [mistake, change, cause] of BAD_NODES) {
  test(`a document with ${mistake}`, async () => {
    const document = classifier();
    Object.assign(document.nodes[1], change);
    await assertRejects(Model.create(document), /\bact\b/, cause);
    const { problems } = await check(document);
    assert.ok(problems.some(({ node, message }) => /\bact\b/.test(`${node} ${message}`) && cause.test(message)));
    assert.deepEqual(await (await Model.create(classifier())).step(batch()), firstStep);
  });
}

const { x, y } = batch();
const BAD_FEEDS = [
  ["a missing feed", { x }, /"y"/],
  ["an undeclared feed", { x, y, z: x }, /"z"/],
  ["a feed of the wrong shape", { x: f32([3, 1], [1, 2, 3]), y }, /"x"/, /3, 1/],
  ["a feed of the wrong dtype", { x: i32([3, 2], [1, 2, 3, 4, 5, 6]), y }, /"x"/, /f32/, /i32/],
  ["feeds of different batch sizes", { x, y: i32([2], [0, 1]) }, /"y"/, /batch/],
  ["a label beyond the classes", { x, y: i32([3], [0, 7, 1]) }, /"loss"/, /7/],
  ["data that is a plain array", { x: { ...x, data: [...x.data] }, y }, /"x".*Float32Array, not an Array/],
  ["data of another type", { x, y: { ...y, data: x.data } }, /"y".*Int32Array, not a Float32Array/],
  ["an unknown dtype", { x: { ...x, dtype: "f64" }, y }, /"x": dtype.*"f64"/],
  ["no shape", { x: { ...x, shape: undefined }, y }, /"x": shape/],
  ["a negative size", { x: { ...x, shape: [-3, -2] }, y }, /"x".*not -3/],
  ["a fractional size", { x: { ...x, shape: [1.5, 4] }, y }, /"x".*not 1\.5/],
  ["a size that wraps in 32 bits", { x: { ...x, shape: [2 ** 32 + 3, 2] }, y }, /"x".*not 4294967299/],
  ["too little data", { x: { ...x, shape: [4, 2] }, y }, /"x".*needs 8 values, but the data has 6/],
  ["a null tensor", { x: null, y }, /"x" must be an object, not null/],
  ["no feeds", undefined, /inputs must be an object, not undefined/],
];

for (const [mistake, feeds, ...patterns] of BAD_FEEDS) {
  test(`a step with ${mistake} changes nothing`, async () => {
    const model = await Model.create(classifier());
    await assertRejects(model.step(feeds), ...patterns);
    assert.deepEqual(await model.step(batch()), firstStep);
  });
}

test("setWeights sets all or nothing", async () => {
  const model = await Model.create(classifier());
  const before = await model.weights();
  const good = { "out.bias": f32([3], [1, 2, 3]) };
  await assertRejects(model.setWeights({ ...good, "hidden.bias": f32([1], [0]) }), /hidden\.bias/);
  await assertRejects(model.setWeights({ ...good, stranger: f32([1], [0]) }), /stranger/);
  await assertRejects(model.setWeights({ ...good, "hidden.bias": 4 }), /weight "hidden\.bias"/);
  assert.deepEqual(await model.weights(), before);
  await model.setWeights(good);
  assert.deepEqual(await model.weights(), { ...before, ...good });
});

test("a bad seed or option", async () => {
  for (const seed of [-1, 0.5, Number.NaN, "1", 2 ** 53]) {
    await assertRejects(Model.create(classifier(), { seed }), /Model\.create: seed must be a whole number/);
    await assertRejects(runOp({ op: "relu", inputs: [x], seed }), /relu: seed must be a whole number/);
  }
  await assertRejects(Model.create(classifier(), { sead: 1 }), /unknown option "sead"/);
});

test("a malformed call to runOp", async () => {
  await assertRejects(runOp(), /runOp: the call must be an object/);
  await assertRejects(runOp({ inputs: [x] }), /runOp: op must be/);
  await assertRejects(runOp({ op: "wobble", inputs: [x] }), /wobble/);
  await assertRejects(runOp({ op: "relu", inputs: x }), /relu: inputs must be an array/);
  await assertRejects(runOp({ op: "relu", inputs: [x], outputGrads: [{}] }), /relu: outputGrads\[0\]: dtype/);
  await assertRejects(runOp({ op: "relu", inputs: [x], training: 1 }), /relu: training must be true or false/);
});

test("something that is no document", async () => {
  for (const document of [undefined, null, 7, [], { nodes: 1 }]) {
    await assertRejects(Model.create(document), /document/);
    assert.notEqual((await check(document)).problems.length, 0);
  }
});

test("a model too large for memory is refused", async () => {
  const document = classifier();
  document.nodes[0].attrs.out_features = 60_000;
  document.nodes[2].attrs.out_features = 60_000;
  await assertRejects(Model.create(document), /memory|large/);
  assert.deepEqual(await (await Model.create(classifier())).step(batch()), firstStep);
});

test("a disposed model refuses every call but dispose", async () => {
  const model = await Model.create(classifier());
  await model.dispose();
  await model.dispose();
  for (const method of ["step", "predict", "profile", "weights", "setWeights"]) {
    await assertRejects(model[method]({}), new RegExp(`model.${method}: the model has been disposed`));
  }
});
