// Programs for the entry points that only model files reach.
const {
  checkRange,
  gridSample,
  randomUniform,
  resampleAxis,
  roiAlign,
  scatterReduce,
} = require('../../support/entry-points.cjs');

module.exports = {
  resampleAxis: ({ floats, n, c }) =>
    [
      [2 * n + 1, { filter: 'linear' }],
      [n - 1, { filter: 'cubic', stretch: 1.5, excludesOutside: true }],
      [3 * n, { filter: 'halfup', offset: -1, extrapolates: true, extrapolationValue: 3 }],
    ].map(([length, options]) => resampleAxis(floats([2 * n, n, c]), length, options)),
  gridSample({ floats, image, volume, rows, c }) {
    const grid = (rank) => floats([2, rows, rank]);
    return [
      gridSample(image(), grid(2)),
      gridSample(volume(), grid(3), { filter: 'nearest', edge: 'border' }),
      gridSample(image(), grid(2), { filter: 'cubic', edge: 'reflection' }),
      gridSample(floats([2, 1, c]), grid(1), { filter: 'cubic', alignCorners: true }),
    ];
  },
  roiAlign: ({ floats, image, indices, n }) =>
    [{ samples: 0 }, { samples: 2, scale: 0.5, halfPixel: true }].map((options) =>
      roiAlign(image(), floats([n, 4], { min: -2, max: n + 3 }), indices([n], 2), {
        bins: [3, 4],
        ...options,
      }),
    ),
  scatterReduce: ({ matrix, indices, rows }) =>
    Object.entries({ add: 'float32', mul: 'int32', max: 'float32', min: 'int32' }).map(
      ([reduction, dtype]) =>
        scatterReduce(matrix({ dtype }), indices([rows, 1], rows), matrix({ dtype }), reduction),
    ),
  randomUniform: ({ rows, columns }) =>
    randomUniform(rows * columns, { seed: 1, stream: 2, draw: 3 }),
  checkRange: ({ vector }) => checkRange(vector(), -2, 2),
};
