// Programs for flat elements. TensorFlow.js has no op for most of them.
const tf = require('@tensorflow/tfjs-core');
const { cross, disc } = require('tfjs-wasm-kernels/module');

const cellsOf = ({ data, width, height }) => tf.tensor(data, [height, width], 'bool');

/** Leaves out the first row of the result. */
function morphology(x, operation, element) {
  const [height, width, channels] = x.shape;
  const sizes = { height, width, channels, elementH: element.height, elementW: element.width };
  const geometry = { ...sizes, firstRow: 1, rows: height - 1 };
  const out = tf.zeros([geometry.rows, width, channels], 'bool');
  tf.backend().kernels.Morphology(x, cellsOf(element), out, operation, geometry);
  return out;
}

module.exports = {
  morphology: ({ bools, n, c }) => [
    morphology(bools([n, n + 2, c]), 'erode', disc(3)),
    morphology(bools([n, n + 2, c]), 'tophat', cross(4, 21)),
    morphology(bools([n, n + 2, c]), 'gradient', disc(7)),
  ],
  discDilation2d({ image, c }) {
    const outside = tf.log(tf.cast(cellsOf(disc(7)), 'float32'));
    return tf.dilation2d(image(), tf.tile(tf.expandDims(outside, 2), [1, 1, c]), 1, 'same');
  },
};
