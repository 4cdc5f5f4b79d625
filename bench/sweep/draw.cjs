// Seeded random shapes and data, of the kinds that a kernel is least likely to be tuned for.

const SHORT_AXES = [1, 1, 2, 3];
const CHANNELS = [1, 2, 3, 4, 5, 7, 13, 16, 37, 64];
const ORDERS = ['random', 'random', 'random', 'ascending', 'descending', 'constant'];

const product = (values) => values.reduce((a, b) => a * b, 1);

/** Returns a function that gives numbers in [0, 1), by Marsaglia's xorshift. */
function generator(text) {
  let state = [...text].reduce((hash, c) => Math.imul(hash ^ c.charCodeAt(0), 0x9e3779b1), 1) | 1;
  return () => {
    state ^= state << 13;
    state ^= state >>> 17;
    state ^= state << 5;
    return (state >>> 0) / 2 ** 32;
  };
}

/** A tensor that is yet to be made. `valueAt(i)` is asked for each index in turn. */
class Input {
  constructor(shape, dtype, label, valueAt) {
    Object.assign(this, { shape, dtype, label, valueAt });
  }

  tensor(tf) {
    const types = { float32: Float32Array, int32: Int32Array, bool: Uint8Array, string: Array };
    const values = new types[this.dtype](product(this.shape));
    for (let i = 0; i < values.length; i++) values[i] = this.valueAt(i);
    return tf.tensor(values, this.shape, this.dtype);
  }

  toJSON() {
    const notes = [this.dtype, this.label].filter((note) => !['float32', 'random'].includes(note));
    return `<${[this.shape.join('x'), ...notes].join(' ').trim()}>`;
  }
}

class Draw {
  /** The same `seed`, which is any text, gives the same draws in every process. */
  constructor(seed) {
    this.random = generator(seed);
    /** About how many values the main tensor has. */
    this.size = Math.round(2 ** (14 + 4 * this.random()));
  }

  /** From `min` to `max`, both included. */
  int(min, max) {
    return min + Math.floor(this.random() * (max - min + 1));
  }

  /** From 1 to `max`, each order of magnitude as likely as the next. */
  upTo(max) {
    return Math.floor((max + 1) ** this.random());
  }

  oneOf(...choices) {
    return choices[this.int(0, choices.length - 1)];
  }

  flag() {
    return this.oneOf(false, true);
  }

  channels() {
    return this.oneOf(...CHANNELS);
  }

  axisOf(shape) {
    return this.int(0, shape.length - 1);
  }

  permutation(length) {
    const order = [];
    for (let i = 0; i < length; i++) order.splice(this.int(0, i), 0, i);
    return order;
  }

  /** A shape of about `size` values. Some axes are drawn, and the rest share what is left. */
  shape(rank = this.int(1, 4), size = this.size) {
    const REST = 0;
    const short = () => this.oneOf(...SHORT_AXES);
    const long = this.int(0, rank - 1);
    const oneLongAxis = (axis) => (axis === long ? REST : short());
    const tinyItems = (axis) => (axis === 0 ? REST : this.int(1, 5));
    const oddChannels = (axis) => (axis > 0 && axis === rank - 1 ? this.channels() : REST);
    const mixed = (axis) => (axis === long ? REST : this.oneOf(REST, short(), this.channels()));
    const kind = this.oneOf(oneLongAxis, tinyItems, oddChannels, mixed);
    const drawn = Array.from({ length: rank }, (_, axis) => kind(axis));
    const fixed = drawn.filter((extent) => extent !== REST);
    const share = (size / product(fixed)) ** (1 / (rank - fixed.length));
    return drawn.map((extent) => extent || Math.ceil(share));
  }

  /** A shape that broadcasts to `shape`. */
  broadcasting(shape) {
    return this.oneOf(
      shape,
      shape.slice(this.int(1, shape.length)),
      shape.map((extent) => this.oneOf(1, extent)),
    );
  }

  /** Values in [min, max): random, ordered or constant. */
  data(shape, { dtype = 'float32', min = -1, max = 1, order = this.oneOf(...ORDERS) } = {}) {
    const count = product(shape);
    const fraction = {
      random: () => this.random(),
      ascending: (i) => i / count,
      descending: (i) => (count - 1 - i) / count,
      constant: () => 0.75,
    }[order];
    return new Input(shape, dtype, order, (i) => min + (max - min) * fraction(i));
  }

  /** Like trained weights, whatever the other inputs are like. */
  weights(shape) {
    return this.data(shape, { order: 'random' });
  }

  indices(shape, limit, order) {
    return this.data(shape, { dtype: 'int32', min: 0, max: limit, order });
  }

  bools(shape) {
    return this.data(shape, { dtype: 'bool', min: 0, max: 2 });
  }

  /** Floats mostly, for the kernels that move values of any type. */
  anyData(shape = this.shape()) {
    const dtype = this.oneOf('float32', 'float32', 'float32', 'int32', 'bool');
    return dtype === 'bool' ? this.bools(shape) : this.data(shape, { dtype, min: -99, max: 99 });
  }

  /** `count` rows of coordinates within `shape`. */
  coordinates(count, shape) {
    const valueAt = (i) => this.random() * shape[i % shape.length];
    return new Input([count, shape.length], 'int32', 'random', valueAt);
  }

  strings(shape) {
    return new Input(shape, 'string', 'random', (i) => `word ${i} of many`);
  }
}

module.exports = { Draw, Input, product };
