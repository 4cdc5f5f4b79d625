// Collects valid calls of the entry points, by watching those that the programs make.
const tf = require('@tensorflow/tfjs-core');
const { programNames, runProgram } = require('../programs/index.cjs');
const { entryPoints } = require('./signatures.cjs');
const { heapBytes, readTensor } = require('./tensors.cjs');

/** Turns raw integers into one self-contained value for each parameter. */
function describeArguments(wasm, { parameters }, raw) {
  const next = raw.values();
  return parameters.map(({ list, isTensor }) => {
    const describe = (value) => (isTensor ? (value ? readTensor(wasm, value) : { id: 0 }) : value);
    const value = next.next().value;
    if (!list) return describe(value);
    const bytes = heapBytes(wasm, value, 4 * next.next().value).slice();
    return { items: Array.from(new Int32Array(bytes.buffer), describe) };
  });
}

/** Returns a map from the name of each entry point to its calls, each `{entryPoint, args}`. */
function recordCalls(size) {
  const { wasm } = tf.backend();
  const originals = { ...wasm };
  const calls = new Map(entryPoints.map(({ name }) => [name, []]));
  for (const entryPoint of entryPoints) {
    wasm[`_${entryPoint.name}`] = (...raw) => {
      calls
        .get(entryPoint.name)
        .push({ entryPoint, args: describeArguments(wasm, entryPoint, raw) });
      return originals[`_${entryPoint.name}`](...raw);
    };
  }
  try {
    for (const name of programNames) runProgram(name, size);
  } finally {
    for (const { name } of entryPoints) wasm[`_${name}`] = originals[`_${name}`];
  }
  return calls;
}

module.exports = { recordCalls };
