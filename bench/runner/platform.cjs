// What a contender needs of Node. In Chromium, browser/platform.mjs takes this file's place.
const { createRequire } = require('node:module');
const { join } = require('node:path');

const loadOurs = () => require('tfjs-wasm-kernels');
const loadIncumbent = () => require('@tensorflow/tfjs-backend-wasm');

const requireFrom = (folder) => createRequire(join(folder, 'package.json'));

/** Each loads a peer from the folder where `--install-peers` put it. */
const peers = {
  opencv: async ({ peersFolder }) => ({
    library: await requireFrom(peersFolder)('@techstark/opencv-js'),
  }),

  onnxruntime({ peersFolder, threads }) {
    const load = requireFrom(peersFolder);
    const ort = load('onnxruntime-web');
    ort.env.wasm.numThreads = threads;
    // Its ONNX encoder is in the package, but not among its exports.
    const { onnx } = load('./node_modules/onnxruntime-web/lib/onnxjs/ort-schema/protobuf/onnx.js');
    return { library: { ort, onnx }, info: { threads } };
  },
};

module.exports = { loadOurs, loadIncumbent, peers };
