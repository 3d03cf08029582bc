// Replaying the recorded training runs. It imports nothing, so that pages and workers can run it too.

const ARRAYS = { f32: Float32Array, i32: Int32Array };

function toTensors(recorded) {
  const toTensor = ({ dtype, shape, data }) => ({ dtype, shape, data: ARRAYS[dtype].from(data) });
  return Object.fromEntries(Object.entries(recorded).map(([name, tensor]) => [name, toTensor(tensor)]));
}

function toPlain({ dtype, shape, data }) {
  return { dtype, shape, data: [...data] };
}

/** What the package makes of a run, as plain data. */
export async function replay({ Model }, run) {
  const model = await Model.create(run.model);
  await model.setWeights(toTensors(run.weights));
  const losses = [];
  for (const batch of run.batches) losses.push((await model.step(toTensors(batch))).loss);
  const weights = Object.entries(await model.weights()).map(([name, tensor]) => [name, toPlain(tensor)]);
  const outputs = await model.predict(toTensors(run.batches[0]));
  await model.dispose();
  return { losses, weights: Object.fromEntries(weights), prediction: toPlain(outputs[run.model.outputs[0]]) };
}

/** Starts the engine at `entry` with `options`, and replays every run. */
export async function replayAll({ entry, options, runs }) {
  const gradloom = await import(entry);
  const engine = await gradloom.init(options);
  const results = {};
  for (const [name, run] of Object.entries(runs)) results[name] = await replay(gradloom, run);
  return { engine, results };
}
