// Random sliding-window geometry, and a plain walk over it for references.
const fc = require('fast-check');
const tf = require('@tensorflow/tfjs-core');
const { int, oneOf } = require('./arbitraries.cjs');

const even = (min, max) => fc.noBias(int(min, max));
const mostly = (usual, other) => fc.oneof({ weight: 2, arbitrary: fc.constant(usual) }, other);
const pair = (arbitrary) => fc.tuple(arbitrary, arbitrary);

/** tfjs-core's geometry for an image of `size` and a window of `filter`, both [height, width]. */
const infoOf = ({ size, filter, strides, dilations, pad }) =>
  tf.backend_util.computeConv2DInfo([1, ...size, 1], [...filter, 1, 1], strides, dilations, pad);

/** `{batch, size, channels, filter, strides, dilations, pad}`; `overrides` replaces arbitraries. */
const windowGeometry = (overrides = {}) =>
  fc
    .record({
      batch: mostly(1, even(0, 3)),
      size: fc.tuple(even(1, 9), fc.oneof(even(1, 9), even(10, 45))),
      channels: fc.oneof(even(1, 4), even(5, 21)),
      filter: pair(even(1, 5)),
      strides: pair(mostly(1, even(2, 4))),
      dilations: pair(mostly(1, even(2, 5))),
      pad: fc.oneof(
        oneOf('same', 'valid'),
        fc.constant('same'),
        pair(pair(even(0, 4))).map((sides) => [[0, 0], ...sides, [0, 0]]),
      ),
      ...overrides,
    })
    .filter((geometry) => infoOf(geometry).outShape.every((size) => size >= 0));

/**
 * Calls `visit(outRow, outColumn, taps, corner)` for each window. `taps` lists `[tap, row, column]`
 * for those inside the image, in row-major order; `corner` is the `[row, column]` of tap 0.
 */
function forEachWindow(geometry, visit) {
  const { size, filter, strides, dilations } = geometry;
  const { outHeight, outWidth, padInfo } = infoOf(geometry);
  for (let i = 0; i < outHeight; i++) {
    for (let j = 0; j < outWidth; j++) {
      const corner = [i * strides[0] - padInfo.top, j * strides[1] - padInfo.left];
      const taps = [];
      for (let tap = 0; tap < filter[0] * filter[1]; tap++) {
        const row = corner[0] + Math.floor(tap / filter[1]) * dilations[0];
        const column = corner[1] + (tap % filter[1]) * dilations[1];
        if (row >= 0 && row < size[0] && column >= 0 && column < size[1]) {
          taps.push([tap, row, column]);
        }
      }
      visit(i, j, taps, corner);
    }
  }
}

const outputSize = (geometry) => infoOf(geometry).outShape.slice(1, 3);

module.exports = { forEachWindow, outputSize, windowGeometry };
