import { train } from "./train.js";

self.onmessage = ({ data }) => train(data).then((outcome) => self.postMessage(outcome), reportError);
