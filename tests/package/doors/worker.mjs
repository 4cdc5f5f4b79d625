import './onnx.mjs';

globalThis.outcome.then((outcome) => postMessage(outcome));
