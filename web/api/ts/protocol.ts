/**
 * The messages of `engine/worker.js`, a module worker. All are plain JSON values.
 *
 * A request carries a `revision`, a number that the sender chooses, and a reply carries the revision of the
 * request that it belongs to, so that stale ones can be dropped. `load` starts a run, and the other training
 * requests steer the run with their revision; those for any other revision are ignored. They may follow `load` at
 * once: they wait for it.
 *
 * Send `check` to a second instance of the worker, where it never waits behind a step. Threads start with the first
 * `load`, so that instance has none; nor has any instance whose first request is a `check`.
 */

export type Request = { revision: number } & (Check | Load | Command);

/** Infers shapes and finds problems in `document`, a model document as JSON text. Answered by `checked`. */
export interface Check {
  type: "check";
  document: string;
}

/**
 * Ends the current run or load, and prepares a paused run of `document`, an example as JSON text. Answered by
 * `ready`, any `download`s, then `loaded` or `error`. Data is kept from one load to the next.
 */
export interface Load {
  type: "load";
  document: string;
}

export type Command =
  /** Trains until `pause`, `step`, `reset`, `load` or an error. */
  | { type: "train" }
  /** Stops, and brings `progress`, `validation` and `preview` up to date. */
  | { type: "pause" }
  /** Takes one step, then acts like `pause`. */
  | { type: "step" }
  /** Returns to step 0 and the first weights, paused, keeping the current optimiser. Answered by `loaded`. */
  | { type: "reset" }
  /** Changes the optimiser, `{op, attrs}` as JSON text, without ending the run. Answered only by an `error`. */
  | { type: "optimizer"; optimizer: string };

export type Reply = { revision: number } & (
  | ({ type: "checked" } & Report)
  | ({ type: "ready" } & Engine)
  /** `done` of `total` data files have arrived. */
  | { type: "download"; done: number; total: number }
  | TrainingEvent
  /** Training has stopped. If the run was loaded it stays so, and takes any request. */
  | ({ type: "error" } & Problem)
);

export type TrainingEvent =
  /** The run is at step 0: clear the curves. The untrained model's `validation` and `preview` follow. */
  | ({ type: "loaded" } & Sizes)
  | ({ type: "progress" } & Progress)
  | ({ type: "validation" } & Validation)
  | { type: "preview"; step: number; preview: Preview };

export interface Problem {
  /** A node, an input, or a top-level field such as "optimizer" or "data". Empty if nothing in the document is at fault. */
  node: string;
  message: string;
}

export interface Report {
  shapes: Record<string, (number | string | null)[]>;
  problems: Problem[];
  /** How many parameters each node owns. */
  parameters: Record<string, number>;
}

export interface Engine {
  threads: number;
  simd: "simd128" | "relaxed";
  /** Why there is only one thread, as a sentence. Null if there are more. */
  one_thread_reason: string | null;
}

export interface Sizes {
  train_rows: number;
  held_out_rows: number;
  steps_per_epoch: number;
}

/** Sent about ten times a second while training. Accuracies are fractions. */
export interface Progress {
  step: number;
  /** Passes over the training rows so far, with a fraction. */
  epoch: number;
  /** Time spent on this run, pauses left out. */
  seconds: number;
  /** Means over the last 32 steps. */
  train_loss: number;
  train_accuracy: number;
}

/**
 * Measured with the weights of `step`, on the same `rows` held-out rows every time. Sent at a pause, at steps 16, 32,
 * 64 and so on, and otherwise at most five times a second.
 */
export interface Validation {
  step: number;
  rows: number;
  val_loss: number;
  val_accuracy: number;
}

/** What the example's `result` asks for. Sent by the same rule as a validation. */
export type Preview =
  /**
   * A `size` by `size` grid over the square from `-extent` to `extent`, row by row from the top left (the least x,
   * the greatest y). Each cell has its likeliest class and that class's probability.
   */
  | { kind: "boundary"; size: number; extent: number; classes: number[]; confidence: number[]; points: Point[] }
  /** The same held-out images every time. */
  | { kind: "images"; width: number; height: number; images: Image[] }
  /** Lines that the model wrote. */
  | { kind: "samples"; samples: Sample[] }
  /** The model trains, but cannot give this result. */
  | { kind: "unavailable"; message: string };

export interface Point {
  x: number;
  y: number;
  label: number;
  held_out: boolean;
}

export interface Image {
  /** Row by row, from 0 (background) to 255 (ink). */
  pixels: number[];
  label: number;
  prediction: number;
  /** The probability of `prediction`. */
  confidence: number;
}

export interface Sample {
  text: string;
  /** Whether the data lacks this line. */
  novel: boolean;
}
