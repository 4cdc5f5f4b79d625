// Loads the peers from the folder where `--install-peers` put them. Node only.
const { createRequire } = require('node:module');
const { join } = require('node:path');

const requireFrom = (folder) => createRequire(join(folder, 'package.json'));

const peerLibraries = {
  opencv: ({ peersFolder }) => requireFrom(peersFolder)('@techstark/opencv-js'),

  onnxruntime({ peersFolder, threads }) {
    const load = requireFrom(peersFolder);
    const ort = load('onnxruntime-web');
    ort.env.wasm.numThreads = threads;
    // Its ONNX encoder is in the package, but not among its exports.
    const { onnx } = load('./node_modules/onnxruntime-web/lib/onnxjs/ort-schema/protobuf/onnx.js');
    return { ort, onnx };
  },
};

module.exports = { peerLibraries };
