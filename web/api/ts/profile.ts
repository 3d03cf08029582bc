/** Where a training step's time goes. */

export interface NodeProfile {
  node: string;
  op: string;
  ms: number;
  /** The part of `ms` that is the backward pass. */
  backwardMs: number;
  /** Those of matrix products and convolutions. */
  flops: number;
  /** This node's rate as a fraction of the limit. */
  share: number;
  /** Read and written. */
  bytes: number;
}

export interface Profile {
  /** One step on one thread. */
  ms: number;
  flops: number;
  /** What one core manages on registers alone. */
  limitGflops: number;
  /** The step's rate as a fraction of the limit. */
  share: number;
  /** The memory laid out for activations and gradients. */
  plannedBytes: number;
  /** The most of that memory that is in use at once. */
  liveBytes: number;
  /** How many parts the batch is split into. */
  shards: number;
  /** In the document's order, then the optimizer. */
  nodes: NodeProfile[];
}
