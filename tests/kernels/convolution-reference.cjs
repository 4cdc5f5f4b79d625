// Dense convolution and its gradients from their definitions, in float64, with channels last.

const EPSILON = 2 ** -24;
const product = (sizes) => sizes.reduce((a, b) => a * b, 1);

/** The [input, output, tap] that meet along `{in, out, filter, stride, dilation, pad}`. */
function meetings(axis) {
  const found = [];
  for (let output = 0; output < axis.out; output++) {
    for (let tap = 0; tap < axis.filter; tap++) {
      const input = output * axis.stride - axis.pad + tap * axis.dilation;
      if (input >= 0 && input < axis.in) found.push([input, output, tap]);
    }
  }
  return found;
}

/** Calls `visit(input, output, tap)` with flat indices of pixels and taps. */
function forEachMeeting({ batch, axes }, visit) {
  const lists = axes.map(meetings);
  const descend = (level, input, output, tap) => {
    if (level === axes.length) return visit(input, output, tap);
    const axis = axes[level];
    for (const [i, o, t] of lists[level]) {
      descend(level + 1, input * axis.in + i, output * axis.out + o, tap * axis.filter + t);
    }
  };
  for (let image = 0; image < batch; image++) descend(0, image, image, 0);
}

function shapesOf({ batch, axes, inChannels, outChannels, groups = 1 }) {
  const sizes = (name) => axes.map((axis) => axis[name]);
  return {
    x: [batch, ...sizes('in'), inChannels],
    filter: [...sizes('filter'), inChannels / groups, outChannels],
    y: [batch, ...sizes('out'), outChannels],
  };
}

/**
 * The three computations sum the same products over different indices. Given two of `x`, `filter`
 * and `y`, this gives the third: the convolution, or a gradient. `bounds` is the most that any order
 * of float32 sums can be off by, and `magnitudes` sums the products' absolute values.
 */
function reference(conv, given) {
  const roles = ['x', 'filter', 'y'];
  const wanted = roles.findIndex((role) => !(role in given));
  const [first, second] = [0, 1, 2].filter((role) => role !== wanted);
  const [a, b] = [first, second].map((role) => given[roles[role]].values);
  const shape = shapesOf(conv)[roles[wanted]];
  const [values, magnitudes, terms] = roles.map(() => new Float64Array(product(shape)));

  const { inChannels, outChannels, groups = 1 } = conv;
  const [inputs, outputs] = [inChannels / groups, outChannels / groups];
  const at = new Int32Array(3);
  forEachMeeting(conv, (input, output, tap) => {
    for (let i = 0; i < inChannels; i++) {
      at[0] = input * inChannels + i;
      const group = Math.floor(i / inputs);
      for (let o = group * outputs; o < (group + 1) * outputs; o++) {
        at[1] = (tap * inputs + (i % inputs)) * outChannels + o;
        at[2] = output * outChannels + o;
        const term = a[at[first]] * b[at[second]];
        values[at[wanted]] += term;
        magnitudes[at[wanted]] += term < 0 ? -term : term;
        terms[at[wanted]]++;
      }
    }
  });
  return {
    shape,
    values,
    magnitudes,
    bounds: magnitudes.map((sum, i) => sum * (terms[i] + 1) * EPSILON),
  };
}

module.exports = { EPSILON, forEachMeeting, reference, shapesOf };
