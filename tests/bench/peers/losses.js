// The check that the contenders do the same work: from the same weights and batches, they get the same losses.

import { label } from "./contest.js";

const ROUNDING = 2e-5;
/** Gradloom's cells train two biases, as PyTorch's usually do, and the peers' one. That shows after an update. */
const SECOND_BIAS = { lstm: 5e-5, gru: 1e-3 };

/** The GRU layer of TensorFlow.js resets before the product: the same cost, but another function. */
const comparable = ({ peer, workload, variant }) => peer !== "limit" && !(workload === "gru" && variant === "layers");

/** Throws unless Gradloom's losses agree with those of every other row. */
export function checkLosses(rows) {
  for (const ours of rows.filter(({ peer }) => peer === "gradloom")) {
    for (const other of rows.filter(comparable)) {
      const updated = (other.peer !== "gradloom" && SECOND_BIAS[ours.workload]) || ROUNDING;
      if (!ours.losses.every((loss, i) => Math.abs(loss - other.losses[i]) <= (i === 0 ? ROUNDING : updated))) {
        throw new Error(
          `${ours.workload}: ${label(ours)} has the losses ${ours.losses}, but ${label(other)} ${other.losses}`,
        );
      }
    }
  }
}
