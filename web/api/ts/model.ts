/** A model with its weights and its optimizer's state, all held in the engine's memory. */

import { readOptions, readSeed } from "./arguments.js";
import type * as Bindings from "./bindings.js";
import { type ModelDocument, toJson } from "./document.js";
import { call, upload } from "./engine.js";
import { inOrder, readTensors, type Tensors } from "./tensor.js";

interface Handles {
  model: Bindings.Model;
  /** Kept between calls, so that a repeated step reuses its buffers. */
  feeds: Bindings.Tensors;
}

export class Model {
  #handles: Handles | undefined;

  private constructor(handles: Handles) {
    this.#handles = handles;
  }

  /** Checks the document and initialises its weights. The seed, 0 by default, also drives dropout. */
  static create(document: ModelDocument, options: { seed?: number } = {}): Promise<Model> {
    return call(() => {
      const json = toJson(document);
      const seed = readSeed("Model.create", readOptions("Model.create", options, ["seed"]).seed);
      return (wasm) => new Model({ model: new wasm.Model(json, seed), feeds: new wasm.Tensors() });
    });
  }

  /** Makes one update, and returns the loss from before it. A step that fails changes nothing. */
  step(feeds: Tensors): Promise<{ loss: number }> {
    return call((copy) => {
      const tensors = readTensors("input", feeds, copy);
      return (wasm) => {
        const { model, feeds } = this.#open("step");
        return { loss: model.step(upload(wasm, tensors, feeds)) };
      };
    });
  }

  /** The document's outputs, in its order, in inference mode. Feeds that they do not need may be left out. */
  predict(feeds: Tensors): Promise<Tensors> {
    return call((copy) => {
      const tensors = readTensors("input", feeds, copy);
      return (wasm) => {
        const { model, feeds } = this.#open("predict");
        return inOrder(model.predict(upload(wasm, tensors, feeds)));
      };
    });
  }

  /** Copies of all the weights, running statistics included. */
  weights(): Promise<Tensors> {
    return call(() => () => Object.fromEntries(this.#open("weights").model.weights()));
  }

  /** Replaces any subset of the weights: all of those given or, if one is wrong, none. */
  setWeights(weights: Tensors): Promise<void> {
    return call((copy) => {
      const tensors = readTensors("weight", weights, copy);
      return (wasm) => this.#open("setWeights").model.setWeights(upload(wasm, tensors));
    });
  }

  /** Frees the model's memory. Disposing again does nothing. */
  dispose(): Promise<void> {
    return call(() => () => {
      this.#handles?.model.free();
      this.#handles?.feeds.free();
      this.#handles = undefined;
    });
  }

  #open(method: string): Handles {
    if (!this.#handles) throw new Error(`model.${method}: the model has been disposed`);
    return this.#handles;
  }
}
