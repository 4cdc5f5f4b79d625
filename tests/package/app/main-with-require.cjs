require('./probe.js');

globalThis.outcome = globalThis.probe(require('@tensorflow/tfjs'), require('tfjs-wasm-kernels'));
