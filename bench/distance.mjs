// How far apart two contenders' outputs lie. Each side is a list of `{shape, values}`.

/**
 * An output counts as at least this large, in root mean square. onnxruntime-web's sigmoid is right
 * only to about 1e-7, which is 1e-3 of this, and a detector that finds nothing gives less than that.
 */
export const FLOOR = 1e-4;

const rootMeanSquare = (values, termOf) =>
  Math.sqrt(
    values.reduce((sum, value, i) => sum + termOf(value, i) ** 2, 0) / (values.length || 1),
  );

const magnitudeOf = ({ values }) => rootMeanSquare(values, (x) => (Number.isFinite(x) ? x : 0));

export const isUnderFloor = (output) => output.values.length > 0 && magnitudeOf(output) < FLOOR;

function distanceOfOne(actual, expected) {
  if (actual.shape.join() !== expected.shape.join()) return Infinity;
  const difference = (x, i) => (Object.is(x, actual.values[i]) ? 0 : x - actual.values[i]);
  const error = rootMeanSquare(expected.values, difference);
  return Number.isNaN(error) ? Infinity : error / Math.max(magnitudeOf(expected), FLOOR);
}

/** The norm of the difference over that of `expected`, for the output where this is largest. */
export const distance = (actual, expected) =>
  Math.max(...expected.map((output, i) => distanceOfOne(actual[i], output)));
