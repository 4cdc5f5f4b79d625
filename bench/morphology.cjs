// Morphology on photos of 12 megapixels, against OpenCV.js. On both sides a call starts from an
// array of bytes, and ends with a new one.

const [WIDTH, HEIGHT] = [4000, 3000];
const CHANNELS = { grey: 1, RGBA: 4 };

/** Ramps with noise on them, so that a large element does not make the result uniform. */
function photo(channels) {
  const data = new Uint8Array(WIDTH * HEIGHT * channels);
  for (let i = 0; i < data.length; i++) data[i] = (i >> 16) + (Math.imul(i, i + 7919) >>> 26);
  return { data, width: WIDTH, height: HEIGHT };
}

/** Whether a cell is in the shape, by its place from the centre. */
const SHAPES = {
  box: () => true,
  cross: (x, y) => x === 0 || y === 0,
  disc: (x, y, radius) => x * x + y * y <= radius * radius,
};

function elementOf(shape, size) {
  const radius = size >> 1;
  const data = Uint8Array.from({ length: size * size }, (_, i) =>
    SHAPES[shape]((i % size) - radius, Math.floor(i / size) - radius, radius),
  );
  return { data, width: size, height: size };
}

/** Results are compared by samples, within a tolerance. A hash makes every byte count. */
const hashed = (bytes) => ({
  dataSync() {
    let hash = 0;
    for (let i = 0; i < bytes.length; i++) hash = Math.imul(hash ^ bytes[i], 16777619);
    return Array.from({ length: 32 }, (_, bit) => (hash >> bit) & 1);
  },
});

const row = (colour, operation, shape, size) => ({
  makeForModule(module) {
    const [image, element] = [photo(CHANNELS[colour]), elementOf(shape, size)];
    return () => hashed(module.morphology(image, operation, element).data);
  },
  makeForRival(_tf, cv) {
    const { data } = photo(CHANNELS[colour]);
    const element = cv.matFromArray(size, size, cv.CV_8U, elementOf(shape, size).data);
    return () => {
      const [image, out] = [
        new cv.Mat(HEIGHT, WIDTH, cv[`CV_8UC${CHANNELS[colour]}`]),
        new cv.Mat(),
      ];
      image.data.set(data);
      cv.morphologyEx(image, out, cv[`MORPH_${operation.toUpperCase()}`], element);
      const result = out.data.slice();
      for (const mat of [image, out]) mat.delete();
      return hashed(result);
    };
  },
});

// Few rows have large discs, which take OpenCV.js many seconds.
const ROWS = [
  ['grey', 'open', 'box', 3],
  ['grey', 'close', 'box', 9],
  ['grey', 'tophat', 'box', 31],
  ['grey', 'gradient', 'cross', 3],
  ['grey', 'dilate', 'cross', 31],
  ['grey', 'blackhat', 'disc', 7],
  ['grey', 'dilate', 'disc', 31],
  ['RGBA', 'erode', 'box', 3],
  ['RGBA', 'dilate', 'box', 15],
  ['RGBA', 'dilate', 'cross', 3],
  ['RGBA', 'erode', 'cross', 9],
  ['RGBA', 'open', 'disc', 5],
  ['RGBA', 'erode', 'disc', 11],
];

const morphology = Object.fromEntries(
  ROWS.map(([colour, operation, shape, size]) => [
    `${colour}, ${operation} by a ${shape} of ${size}`,
    row(colour, operation, shape, size),
  ]),
);

module.exports = { morphology };
