// Plain integer products, and the calls that must equal them. A process of its own can use them too.
const { sample } = require('../support/samples.cjs');

const RANGES = { int8: [-128, 127], uint8: [0, 255] };

/** A third of them are at an end of the range, where a dot product saturates if it ever does. */
function bytes(dtype, count, seed) {
  const [low, high] = RANGES[dtype];
  const { values } = sample([count], { seed, min: low - 64, max: high + 64 });
  return Array.from(values, (x) => Math.min(Math.max(Math.round(x), low), high) + 0);
}

/** Calls `run(make)`, and frees the tensors that it makes. */
function withTensors(bare, run) {
  const ids = [];
  try {
    return run((dtype, values) => values && ids[ids.push(bare.createTensor(dtype, values)) - 1]);
  } finally {
    ids.forEach(bare.disposeTensor);
  }
}

/** `zeros` has how many zero points x and the weights have, where 2 stands for one for each column. */
function operandsOf({ dtypes, zeros, seed }, xCount, weightCount, columns) {
  const zeroPoints = (i) =>
    zeros[i] && bytes(dtypes[i], zeros[i] === 1 ? 1 : columns, seed + 2 + i);
  const [x, weights] = [xCount, weightCount].map((count, i) => bytes(dtypes[i], count, seed + i));
  const [ofX, ofWeights] = [0, 1].map((i) => zeroPoints(i) || undefined);
  return {
    term: (i, j, column) =>
      (x[i] - (ofX?.[0] ?? 0)) * (weights[j] - (ofWeights?.[column % ofWeights.length] ?? 0)),
    make: (make) => [x, weights, ofX, ofWeights].map((values, i) => make(dtypes[i % 2], values)),
  };
}

/** Returns `{operands, columns, sums, call(kernels, tensors, low, high)}`. */
function matMulCase({ geometry, ...rest }) {
  const { batch, rows, depth, columns, transposeB } = geometry;
  const operands = operandsOf(rest, batch * rows * depth, batch * depth * columns, columns);
  const sums = new Int32Array(batch * rows * columns).map((_, i) => {
    const [row, column] = [Math.floor(i / columns), i % columns];
    const first = Math.floor(row / rows) * depth * columns;
    let sum = 0;
    for (let k = 0; k < depth; k++) {
      const j = first + (transposeB ? column * depth + k : k * columns + column);
      sum += operands.term(row * depth + k, j, column);
    }
    return sum;
  });
  const call = (kernels, tensors, ...range) =>
    kernels.IntegerMatMul(...tensors, geometry, ...range);
  return { operands, columns, sums, call };
}

/** The int32 result of a case. `prepare` takes the id of the weights. */
function sumsOf(bare, { operands, sums, call }, prepare) {
  return withTensors(bare, (make) => {
    const [inputs, out] = [
      operands.make(make),
      make(
        'int32',
        sums.map(() => 12345),
      ),
    ];
    prepare?.(inputs[1]);
    call(bare.kernels, [...inputs, undefined, undefined, out], -Infinity, Infinity);
    return bare.readTensor(out);
  });
}

module.exports = { RANGES, bytes, matMulCase, operandsOf, sumsOf, withTensors };
