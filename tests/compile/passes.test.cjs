// Each rewrite: the plan that it leaves, and that the results stay the same.
const { expectValues, pathCounts, pathsTaken, sample, tf } = require('../support/index.cjs');
const { compiled, expectClose, replay, useCompiler } = require('./support.cjs');

useCompiler();

let seed = 0;
/** Multiples of 1/16, so that sums of their products are the same in any order. */
const exact = (...shape) => sample(shape, { kind: 'exact', seed: ++seed }).tensor();
const positive = (...shape) => sample(shape, { min: 0.5, max: 2, seed: ++seed }).tensor();

/**
 * Replays `fn` on fresh values of `shapes`, compares with its eager result, and returns the names
 * of the parts of each step. With `terms`, sums of that many may round differently.
 */
function stepsOf(fn, shapes, terms = 0) {
  const step = compiled(fn);
  replay(step, ...shapes.map((shape) => exact(...shape)));
  const inputs = shapes.map((shape) => exact(...shape));
  const expected = [fn(...inputs)].flat();
  [replay(step, ...inputs)]
    .flat()
    .forEach((each, i) => expectClose(each, expected[i], terms * 2 ** -23));
  const lines = step.describe().split('\n').filter(Boolean);
  expect(step.info().steps).toBe(lines.length);
  expectSameAfterTwoRounds(step, inputs, expected, terms);
  return lines.map((line) => line.match(/\w+(?=\()/g).join(' '));
}

function expectSameAfterTwoRounds(step, inputs, expected, terms) {
  const { wasm } = tf.backend();
  const { steps } = step.info();
  wasm._internal_set_rounds_of_passes(2);
  const results = [replay(step, ...inputs)].flat();
  const stepsAfterTwo = step.info().steps;
  wasm._internal_set_rounds_of_passes(1);
  results.forEach((each, i) => expectClose(each, expected[i], terms * 2 ** -23));
  expect(stepsAfterTwo).toBeLessThanOrEqual(steps);
}

const IMAGE = [2, 9, 7, 6];

describe('dead steps', () => {
  test('are dropped', () => {
    expect(stepsOf((x) => [tf.cumsum(tf.exp(x)), tf.neg(x)][1], [[5]])).toEqual(['Neg']);
  });

  test('stay if they check an input', () => {
    const table = exact(3);
    const step = compiled((index) => [tf.gather(table, index), tf.neg(index)][1]);
    replay(step, tf.tensor([1], [1], 'int32'));
    expect(() => step(tf.tensor([3], [1], 'int32'))).toThrow('is not in [0, 2]');
  });
});

describe('constant steps', () => {
  test('are folded', () => {
    const weights = exact(4, 3);
    const fn = (x) => tf.matMul(x, tf.transpose(tf.add(weights, tf.range(0, 3))));
    expect(stepsOf(fn, [[2, 3]])).toEqual(['BatchMatMul']);
  });

  test('stay if they make much of little', () => {
    const fn = (x) => tf.concat([x, tf.fill([200_000], 3)]);
    expect(stepsOf(fn, [[5]])).toEqual(['Fill', 'Concat']);
  });
});

describe('transposes', () => {
  const [toFirst, toLast] = [
    [0, 3, 1, 2],
    [0, 2, 3, 1],
  ].map((perm) => (x) => tf.transpose(x, perm));
  const around = (op) => (x) => toFirst(op(toLast(x)));
  const padPixels = (x, value) =>
    tf.pad(
      x,
      [
        [0, 0],
        [0, 0],
        [1, 2],
        [0, 1],
      ],
      value,
    );

  test('cancel between the layers of a model whose channels come first', () => {
    const [first, second, slopes] = [exact(1, 1, 6, 4), exact(3, 3, 10, 5), exact(4, 1, 1)];
    function fn(image) {
      const x = toFirst(image);
      const y = tf.prelu(around((v) => tf.conv2d(v, first, 1, 'same'))(x), slopes);
      const padded = padPixels(tf.concat([y, tf.mul(x, 2)], 1));
      return toLast(tf.relu(around((v) => tf.conv2d(v, second, 1, 'valid'))(padded)));
    }
    expect(stepsOf(fn, [IMAGE], 90)).toEqual(['Conv2D Prelu', 'Multiply', 'Concat', 'Conv2D Relu']);
  });

  test('move past a split, and a padding with any constant', () => {
    const fn = (x) => tf.split(padPixels(toFirst(x), -7), [2, 4], 1).map(toLast);
    expect(stepsOf(fn, [IMAGE])).toEqual(['PadV2', 'SplitV']);
  });

  const pairs = (...amounts) => amounts.map((amount) => [amount, amount]);

  test.each([
    ['PadV2', 'of the channels', (x) => tf.pad(x, pairs(0, 1, 0, 0))],
    ['PadV2', 'of every axis', (x) => tf.pad(x, pairs(1, 2, 3, 4), 5)],
    ['MirrorPad', 'of every axis', (x) => tf.mirrorPad(x, pairs(1, 2, 3, 4), 'reflect')],
    ['Slice', 'of every axis', (x) => tf.slice(x, [1, 2, 3, 4], [1, 3, 4, 2])],
    [
      'StridedSlice',
      'in both directions',
      (x) => tf.stridedSlice(x, [0, 5, 0, 1], [2, 0, 9, 7], [1, -2, 2, 3]),
    ],
    ['Reverse', 'of the channels and columns', (x) => tf.reverse(x, [1, 3])],
    ['Tile', 'of every axis', (x) => tf.tile(x, [2, 3, 1, 2])],
    ['Sum', 'of the pixels', (x) => tf.sum(x, [2, 3], true)],
    ['Sum', 'of the channels', (x) => tf.sum(x, 1, true)],
    ['Max', 'of the rows', (x) => tf.max(x, 2, true)],
    ['Min', 'of the batch', (x) => tf.min(x, 0, true)],
  ])('move past a %s %s', (name, _, op) => {
    expect(stepsOf((x) => toLast(op(toFirst(x))), [IMAGE])).toEqual([name]);
  });

  test.each([
    ['image', [2, 1, 1, 1]],
    ['channel of each image', [2, 6, 1, 1]],
    ['pixel', [9, 7]],
    ['pixel of each image', [2, 1, 9, 7]],
  ])('move past a map with a value for each %s', (_, shape) => {
    expect(stepsOf((x, y) => toLast(tf.sub(y, toFirst(x))), [IMAGE, shape])).toEqual(['Sub']);
  });

  test('move past a map of two images, of which one serves the whole batch', () => {
    const fn = (x, y) => toLast(tf.sub(toFirst(y), toFirst(x)));
    expect(stepsOf(fn, [IMAGE, IMAGE.with(0, 1)])).toEqual(['Sub']);
  });

  test('move past a gate that is made of the means of the channels', () => {
    const gated = (x) => tf.mul(x, tf.sigmoid(tf.mean(x, [2, 3], true)));
    expect(stepsOf((x) => toLast(gated(toFirst(x))), [IMAGE])).not.toContain('Transpose');
  });

  test('are made once of the same value', () => {
    const fn = (x) => [tf.cumsum(toFirst(x), 3), toFirst(x), toFirst(x)];
    expect(stepsOf(fn, [IMAGE])).toEqual(['Transpose', 'Cumsum', 'Copy']);
  });

  test('serve a residual with the one that is there already', () => {
    const filter = exact(1, 1, 6, 6);
    const fn = (x) => toLast(tf.add(x, around((v) => tf.conv2d(v, filter, 1, 'same'))(x)));
    expect(stepsOf(fn, [[2, 6, 9, 7]])).toEqual(['Transpose', 'Conv2D Add']);
  });

  test('leave a layer norm between them whole', () => {
    function normalized(x) {
      const { mean, variance } = tf.moments(x, -1, true);
      return tf.mul(tf.sub(x, mean), tf.rsqrt(tf.add(variance, 1)));
    }
    const steps = stepsOf((x) => toLast(normalized(toFirst(x))), [IMAGE], 7);
    expect(steps).toEqual(['Transpose', 'LayerNorm', 'Transpose']);
  });

  test.each([
    [
      'a slice across the channels and the pixels',
      (x) => tf.reshape(tf.reverse(tf.reshape(x, [2, 9, 42]), 1), x.shape),
    ],
    [
      'a map with an image whose channels come first',
      (x) => tf.add(x, tf.reshape(tf.range(0, x.size), x.shape)),
    ],
    ['a join along the rows', (x) => tf.concat([x, x], 2)],
    ['a map with a value for each column', (x) => tf.add(x, tf.range(0, 7))],
  ])('stay around %s', (_, op) => {
    const steps = stepsOf((x) => toLast(op(toFirst(x))), [IMAGE]);
    expect(steps).toEqual(['Transpose', expect.any(String), 'Transpose']);
  });

  test('stay where moving one would make two', () => {
    const fn = (x) => ((y) => [y, tf.neg(y)])(toFirst(x));
    expect(stepsOf(fn, [IMAGE])).toEqual(['Transpose', 'Neg']);
  });
});

describe('zero padding', () => {
  const paddings = [
    [0, 0],
    [1, 2],
    [0, 3],
    [0, 0],
  ];

  test('becomes that of a convolution', () => {
    const [dense, depthwise, line] = [exact(3, 3, 6, 5), exact(3, 3, 6, 1), exact(3, 6, 4)];
    const conv = (x) => tf.conv2d(tf.pad(x, paddings), dense, 2, 'same');
    expect(stepsOf(conv, [IMAGE])).toEqual(['Conv2D']);
    const separate = (x) => tf.depthwiseConv2d(tf.pad(x, paddings), depthwise, 2, 'valid');
    expect(stepsOf(separate, [IMAGE])).toEqual(['DepthwiseConv2dNative']);
    const causal = (x) =>
      tf.conv1d(
        tf.pad(x, [
          [0, 0],
          [2, 0],
          [0, 0],
        ]),
        line,
        1,
        'valid',
      );
    expect(stepsOf(causal, [[2, 11, 6]])).toEqual(['Conv2D']);
  });

  test.each([
    ['of another value', (x) => tf.pad(x, paddings, 1)],
    ['of the batch', (x) => tf.pad(x, paddings.with(0, [1, 0]))],
    ['of the channels', (x) => tf.pad(tf.reshape(x, [2, 9, 14, 3]), paddings.with(3, [1, 2]))],
    ['before a reshape', (x) => tf.reshape(tf.pad(x, paddings), [2, 10, 12, 6])],
  ])('%s stays', (_, pad) => {
    const filter = exact(2, 2, 6, 3);
    expect(stepsOf((x) => tf.conv2d(pad(x), filter, 1, 'valid'), [IMAGE])).toEqual([
      'PadV2',
      'Conv2D',
    ]);
  });
});

describe('a batch norm', () => {
  const products = {
    Conv2D: [[3, 3, 6, 8], IMAGE, (x, w) => tf.conv2d(x, w, 1, 'same')],
    DepthwiseConv2dNative: [
      [3, 3, 4, 2],
      [1, 5, 6, 4],
      (x, w) => tf.depthwiseConv2d(x, w, 1, 'same'),
    ],
    Conv2DBackpropInput: [
      [2, 2, 8, 6],
      IMAGE,
      (x, w) => tf.conv2dTranspose(x, w, [2, 18, 14, 8], 2, 'same'),
    ],
    BatchMatMul: [[8, 5], [3, 5], (x, w) => tf.matMul(x, w, false, true)],
  };

  test.each(Object.entries(products))(
    'goes into the weights of %s',
    (name, [shape, input, product]) => {
      const weights = exact(...shape);
      const [bias, mean, variance, offset, scale] = [
        exact(8),
        exact(8),
        positive(8),
        exact(8),
        positive(8),
      ];
      const normalized = (y) => tf.batchNorm(tf.add(y, bias), mean, variance, offset, scale);
      const speltOut = (y) => tf.add(offset, tf.mul(scale, tf.sub(y, mean)));
      const fn = (x) => tf.relu(speltOut(normalized(product(x, weights))));
      expect(stepsOf(fn, [input], 54)).toEqual([`${name} Add Relu`]);
    },
  );

  test('goes into the weights where channels come first', () => {
    const [filter, scale] = [exact(2, 2, 3, 5), positive(5, 1, 1)];
    const fn = (x) => tf.add(tf.mul(tf.conv2d(x, filter, 1, 'same', 'NCHW'), scale), scale);
    expect(stepsOf(fn, [[2, 3, 5, 5]], 12)).toEqual(['Conv2D Add']);
  });

  test('stays in the epilogue of a long sum, whose weights are then not copied', () => {
    const [weights, scale] = [exact(900, 8), positive(8)];
    const fn = (x) => tf.add(tf.mul(tf.matMul(x, weights), scale), scale);
    expect(stepsOf(fn, [[3, 900]])).toEqual(['BatchMatMul Multiply Add']);
  });

  test('stays apart where a factor is not finite, or goes along another axis', () => {
    const [weights, terms] = [exact(3, 3), exact(3)];
    for (const factors of [tf.tensor([1, Infinity, 0]), exact(3, 1)]) {
      const fn = (x) => tf.add(tf.mul(tf.matMul(x, weights), factors), terms);
      expect(stepsOf(fn, [[3, 3]])).toEqual(['BatchMatMul Multiply Add']);
    }
  });

  test('stays apart where a value on the way is returned', () => {
    const [weights, factors] = [exact(3, 4), positive(4)];
    const fn = (x) => ((y) => [y, tf.add(y, factors)])(tf.mul(tf.matMul(x, weights), factors));
    expect(stepsOf(fn, [[2, 3]])).toEqual(['BatchMatMul Multiply', 'Add']);
  });
});

describe('elementwise steps', () => {
  test('are joined, through reshapes, branches and dtypes', () => {
    function fn(x, y) {
      const shared = tf.reshape(tf.add(x, y), [-1]);
      return tf.where(tf.less(shared, 0), tf.neg(shared), tf.tanh(shared));
    }
    expect(stepsOf(fn, [[40, 37], [37]])).toEqual([expect.stringMatching(/^Add (\w+ ){3}Select$/)]);
  });

  test('stay apart where a value is returned, or is broadcast', () => {
    const returned = (x) => ((y) => [y, tf.neg(y)])(tf.exp(x));
    expect(stepsOf(returned, [[5]])).toEqual(['Exp', 'Neg']);
    expect(stepsOf((x, y) => tf.add(x, tf.exp(y)), [[4, 5], [5]])).toEqual(['Exp', 'Add']);
  });

  test.each([
    [3, (x) => tf.mul(tf.mul(x, tf.relu6(tf.add(x, 3))), 1 / 6)],
    [1, (x, y) => tf.mul(y, tf.mul(x, 0.3))],
    [1, (x, y) => tf.add(y, tf.mul(x, 0.3))],
    [1, (x, y) => tf.mul(tf.add(x, 0.3), y)],
    [1, (x, y) => tf.mul(y, tf.sub(0.3, x))],
  ])('keep their bits where %i pairs share a loop: %s', (pairs, fn) => {
    const inputs = [1, 2].map((seed) => sample([9, 37], { kind: 'special', seed }).tensor());
    const paths = pathCounts(() => expectValues(replay(compiled(fn), ...inputs), fn(...inputs)));
    expect(paths).toMatchObject({ 'elementwise/combined': pairs });
  });

  test('take several steps where one cannot hold them', () => {
    const fn = (x) => Array.from({ length: 30 }).reduce((y, _, i) => tf.add(tf.neg(y), i), x);
    expect(stepsOf(fn, [[100]])).toHaveLength(5);
  });
});

describe('an epilogue', () => {
  test('takes a residual and an activation', () => {
    const [filter, bias] = [exact(1, 1, 6, 6), exact(6)];
    const conv = (x) => tf.fused.conv2d({ x, filter, bias, strides: 1, pad: 'same' });
    const paths = pathsTaken(() => {
      const steps = stepsOf((x) => tf.relu(tf.add(x, conv(x))), [IMAGE]);
      expect(steps).toEqual(['FusedConv2D Add Add Relu']);
    });
    expect(paths).toContain('epilogue/addend');
  });

  test('takes a hard swish, which reads the product twice', () => {
    const filter = exact(3, 3, 6, 1);
    const swish = (y) => tf.mul(tf.mul(y, tf.relu6(tf.add(y, 3))), 1 / 6);
    const steps = stepsOf((x) => swish(tf.depthwiseConv2d(x, filter, 1, 'same')), [IMAGE]);
    expect(steps).toEqual(['DepthwiseConv2dNative Add Relu6 Multiply Multiply']);
  });

  test.each([
    [true, (y) => tf.maximum(tf.minimum(tf.relu(y), 2), 0.5)],
    [true, (y) => tf.minimum(-1, tf.clipByValue(tf.relu6(y), 1, 3))],
    [false, (y) => tf.maximum(tf.relu(y), NaN)],
    [false, (y) => tf.add(tf.relu(y), tf.range(0, 9))],
  ])('clamps as it stores: %s, for %s', (isOneClamp, activation) => {
    const weights = exact(4, 9);
    const paths = pathsTaken(() => stepsOf((x) => activation(tf.matMul(x, weights)), [[30, 4]]));
    expect(paths.includes('epilogue/expression')).toBe(!isOneClamp);
  });

  test('goes to the later of two products', () => {
    const [a, b] = [exact(4, 9), exact(4, 9)];
    const fn = (x) => tf.sigmoid(tf.add(tf.matMul(x, a), tf.matMul(x, b)));
    expect(stepsOf(fn, [[3, 4]])).toEqual(['BatchMatMul', 'BatchMatMul Add Sigmoid']);
  });

  test('does not take what follows a value that is used twice', () => {
    const weights = exact(4, 9);
    const fn = (x) => ((y) => [tf.relu(y), tf.sum(y)])(tf.matMul(x, weights));
    expect(stepsOf(fn, [[3, 4]])).toEqual(['BatchMatMul', 'Relu', 'Sum']);
  });
});

test('the arena holds only what is alive at once', () => {
  const side = 100;
  const step = compiled((x) => Array.from({ length: 20 }).reduce((y) => tf.reverse(y), x));
  const x = exact(side, side);
  expectValues(replay(step, x), x);
  expect(step.info().steps).toBe(20);
  expect(Math.round(step.info().bytes / (4 * side * side))).toBe(2);
});
