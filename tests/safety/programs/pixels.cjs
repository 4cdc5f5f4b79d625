// Programs for the conversions from and to 8-bit pixels.
const tf = require('@tensorflow/tfjs-core');

/** Draws on a stand-in for a canvas, and returns the bytes that it gets. */
function drawn(image) {
  let bytes;
  const context = { putImageData: ({ data }) => (bytes = data) };
  globalThis.ImageData = function ImageData(data) {
    this.data = data;
  };
  try {
    tf.browser.draw(image, { getContext: () => context });
  } finally {
    delete globalThis.ImageData;
  }
  return bytes;
}

module.exports = {
  fromPixels({ ints, rows: height, columns: width }) {
    const data = Uint8Array.from(ints([height, width, 4], 0, 255).dataSync());
    return [1, 3, 4].map((channels) => tf.browser.fromPixels({ data, width, height }, channels));
  },
  draw: ({ floats, ints, rows, columns }) => [
    drawn(floats([rows, columns, 3], { min: 0, max: 1 })),
    drawn(ints([rows, columns], 0, 255)),
    drawn(ints([rows, columns, 4], 0, 255)),
  ],
};
