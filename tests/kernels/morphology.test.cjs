// Dilation and erosion of bytes, which TensorFlow.js has no dtype for, and of floats by flat shapes.
const { box, cross, disc, load } = require('tfjs-wasm-kernels/module');
const { arb, build, expectValues, fc, forAll, sample } = require('../support/index.cjs');
const { element, elementOf, randomBytes, shape } = require('../support/elements.cjs');
const { pathsTaken, withoutPaths } = require('../support/paths.cjs');

let bare;
beforeAll(async () => (bare = await load({ build, threads: build.endsWith('threads') ? 2 : 1 })));
afterAll(() => bare.dispose());

const between = (min, max) => fc.noBias(arb.int(min, max));
const FLOAT_MAX = 3.4028234663852886e38;
const TYPES = {
  uint8: { lowest: 0, highest: 255, round: (x) => (x < 0 ? 0 : x > 255 ? 255 : x) },
  float32: { lowest: -FLOAT_MAX, highest: FLOAT_MAX, round: Math.fround },
};

/** The definition of Dilation2D or Erosion2D. */
function reference(kernel, dtype, x, filter, depth, window) {
  const { inH, inW, outH, outW, filterH, filterW, padTop, padLeft } = window;
  const { strideH, strideW, dilationH, dilationW } = window;
  const { lowest, highest, round } = TYPES[dtype];
  const erodes = kernel === 'Erosion2D';
  const out = new x.constructor(outH * outW * depth).fill(erodes ? highest : lowest);
  for (let tap = 0; tap < filterH * filterW; tap++) {
    const weights = (erodes ? filterH * filterW - 1 - tap : tap) * depth;
    const [down, across] = [Math.floor(tap / filterW) * dilationH, (tap % filterW) * dilationW];
    for (let i = 0; i < outH; i++) {
      const row = i * strideH - padTop + down;
      for (let j = 0; j < outW && row >= 0 && row < inH; j++) {
        const column = j * strideW - padLeft + across;
        for (let c = 0; c < depth && column >= 0 && column < inW; c++) {
          const value = x[(row * inW + column) * depth + c];
          const at = (i * outW + j) * depth + c;
          const sum = round(erodes ? value - filter[weights + c] + 0 : value + filter[weights + c]);
          if (erodes ? sum < out[at] : sum > out[at]) out[at] = sum;
        }
      }
    }
  }
  return out;
}

/** Returns the paths that the call took. */
function expectDefinition(kernel, dtype, x, filter, depth, window) {
  const expected = reference(kernel, dtype, x, filter, depth, window);
  const ids = [x, filter, expected.length].map((from) => bare.createTensor(dtype, from));
  const paths = pathsTaken(() => bare.kernels[kernel](...ids, dtype, 1, depth, window), bare.wasm);
  expectValues(bare.readTensor(ids[2]), expected);
  ids.forEach(bare.disposeTensor);
  return paths;
}

const forcingFlat = (run) => withoutPaths(['dilation/walked', 'dilation/staged'], run, bare.wasm);

describe('Dilation2D and Erosion2D', () => {
  const step = fc.oneof({ weight: 3, arbitrary: fc.constant(1) }, between(2, 4));
  // The output's size is the caller's choice, so some windows see only padding.
  const windows = (side) =>
    fc.record({
      ...{ inH: between(0, 20), outH: between(1, 14), filterH: side, padTop: between(0, 12) },
      ...{ inW: between(0, 60), outW: between(1, 50), filterW: side, padLeft: between(0, 12) },
      ...{ strideH: step, strideW: step, dilationH: step, dilationW: step },
    });
  const calls = (longest) => ({
    kernel: arb.oneOf('Dilation2D', 'Erosion2D'),
    window: windows(between(1, longest)),
    depth: fc.oneof(between(1, 4), between(1, 4), arb.oneOf(16, 21, 67)),
    seed: arb.seed,
  });
  const lengths = ({ window, depth }) => [
    window.inH * window.inW * depth,
    window.filterH * window.filterW * depth,
  ];

  test('of bytes saturate, under any filter', () => {
    const holds = (call) => {
      const { kernel, window, depth, seed } = call;
      const [x, filter] = lengths(call).map((length, i) => randomBytes(length, seed + i));
      const low = filter.map((weight) => weight >> 2);
      const paths = expectDefinition(kernel, 'uint8', x, low, depth, window);
      expect(paths).toContain('dilation/staged');
    };
    forAll(calls(4), holds, { runs: 60 });
  });

  test('of bytes take the flat path under a filter that is level', () => {
    forAll(calls(12), (call) => {
      const { kernel, window, depth, seed } = call;
      const [x, noise] = lengths(call).map((length, i) => randomBytes(length, seed + i));
      const filter = noise.map((_, i) => noise[i % depth] >> 5);
      const check = () => expectDefinition(kernel, 'uint8', x, filter, depth, window);
      expect(forcingFlat(check)).toContain('dilation/flat');
    });
  });

  test('of floats take it for any shape in -Infinity or NaN', () => {
    const cases = {
      ...calls(20),
      depth: between(1, 5),
      shape,
      kind: arb.oneOf('real', 'special'),
      outside: arb.oneOf(-Infinity, NaN),
      slope: arb.oneOf(0, 0.3),
    };
    const holds = (call) => {
      const { kernel, window, depth, seed, kind, outside, slope } = call;
      const cells = elementOf(call.shape, window.filterH, window.filterW, seed).data;
      const x = Float32Array.from(sample([lengths(call)[0]], { kind, seed }).values);
      const filter = Float32Array.from({ length: lengths(call)[1] }, (_, i) =>
        cells[Math.floor(i / depth)] ? slope * (1 + (i % depth)) : outside,
      );
      const check = () => expectDefinition(kernel, 'float32', x, filter, depth, window);
      expect(forcingFlat(check)).toContain('dilation/flat');
    };
    forAll(cases, holds, { runs: 80 });
  });

  describe('of a plain image', () => {
    const window = {
      ...{ inH: 30, outH: 30, filterH: 11, strideH: 1, dilationH: 1, padTop: 5 },
      ...{ inW: 40, outW: 40, filterW: 11, strideW: 1, dilationW: 1, padLeft: 5 },
    };
    const zeros = Float32Array.from(randomBytes(1200, 1), (byte) => [0, -0, -1][byte % 3]);
    const filterOf = ({ data }, level, outside = -Infinity) =>
      Float32Array.from(data, (cell) => (cell ? level : outside));

    test('under a tall box of -0, the first zero wins', () => {
      const tall = { ...window, filterH: 19, filterW: 2, padTop: 12 };
      const filter = filterOf(box(2, 19), -0);
      const paths = expectDefinition('Dilation2D', 'float32', zeros, filter, 1, tall);
      expect(paths).toContain('dilation/flat');
    });

    test.each([
      ['a disc', true, filterOf(disc(11), 0)],
      ['a box of -0', true, filterOf(box(11), -0)],
      ['a disc of -0, where the first zero must win', false, filterOf(disc(11), -0)],
      ['a disc in a finite surround', false, filterOf(disc(11), 0, -0.5)],
      ['no taps at all', false, filterOf(box(11), -Infinity)],
    ])('under %s, whether they choose it is %p', (_, isFlat, filter) => {
      for (const kernel of ['Dilation2D', 'Erosion2D']) {
        const paths = expectDefinition(kernel, 'float32', zeros, filter, 1, window);
        expect(paths.includes('dilation/flat')).toBe(isFlat);
      }
    });
  });
});

describe('morphology', () => {
  /** Erosion reads the pixels under the element, and dilation those under its mirror image. */
  function extreme({ data, width, height }, element, erodes) {
    const out = new Uint8Array(data.length).fill(erodes ? 255 : 0);
    const rowLength = data.length / height;
    const sign = erodes ? 1 : -1;
    element.data.forEach((cell, i) => {
      if (!cell) return;
      const down = sign * (Math.floor(i / element.width) - (element.height >> 1));
      const across = (sign * ((i % element.width) - (element.width >> 1)) * rowLength) / width;
      const [left, right] = [Math.max(0, -across), Math.min(rowLength, rowLength - across)];
      for (let row = Math.max(0, -down), end = Math.min(height, height - down); row < end; row++) {
        for (let at = row * rowLength + left; at < row * rowLength + right; at++) {
          const value = data[at + down * rowLength + across];
          if (erodes ? value < out[at] : value > out[at]) out[at] = value;
        }
      }
    });
    return { data: out, width, height };
  }
  const minus = (a, b) => ({
    ...a,
    data: a.data.map((x, i) => (x > b.data[i] ? x - b.data[i] : 0)),
  });
  const DEFINITIONS = {
    dilate: (x, cells) => extreme(x, cells, false),
    erode: (x, cells) => extreme(x, cells, true),
    open: (x, cells) => extreme(extreme(x, cells, true), cells, false),
    close: (x, cells) => extreme(extreme(x, cells, false), cells, true),
    gradient: (x, cells) => minus(extreme(x, cells, false), extreme(x, cells, true)),
    tophat: (x, cells) => minus(x, DEFINITIONS.open(x, cells)),
    blackhat: (x, cells) => minus(DEFINITIONS.close(x, cells), x),
  };

  /** Mostly mid-grey, so that each cell of even a large element decides some pixel. */
  function imageOf(width, height, channels, seed) {
    const noise = randomBytes(4099, seed);
    const data = new Uint8Array(width * height * channels).map((_, i) => {
      const [byte, other] = [noise[i % 4099], noise[(i * 7 + (i >> 12)) % 4099]];
      return other < 6 ? byte : 124 + (byte & 7);
    });
    return { data, width, height };
  }

  function expectOperation(image, operation, cells) {
    const { data } = bare.morphology(image, operation, cells);
    const expected = DEFINITIONS[operation](image, cells).data;
    expect(data.findIndex((value, i) => value !== expected[i])).toBe(-1);
    expect(data).toHaveLength(expected.length);
  }

  const side = (longest) => fc.oneof(arb.int(1, 3), between(1, longest), between(1, longest));
  const images = fc
    .tuple(side(70), side(40), between(1, 4), arb.seed)
    .map((choices) => imageOf(...choices));

  test('follows the definitions, also under an element larger than the image', () => {
    const cases = { image: images, operation: arb.oneOf(...Object.keys(DEFINITIONS)) };
    forAll(
      { ...cases, cells: element(45) },
      ({ image, operation, cells }) => expectOperation(image, operation, cells),
      { runs: 150 },
    );
  });

  test('opens and closes truly: doing either twice changes nothing', () => {
    forAll({ image: images, cells: element(12) }, ({ image, cells }) => {
      const [opened, closed] = ['open', 'close'].map((operation) => {
        const once = bare.morphology(image, operation, cells);
        expectValues(bare.morphology(once, operation, cells).data, once.data);
        return once.data;
      });
      expect(image.data.every((value, i) => opened[i] <= value && value <= closed[i])).toBe(true);
    });
  });

  test.each([
    ['bands and tiles', [1001, 190, 3], 'tophat', elementOf('dense', 4, 2, 1)],
    ['bands and tiles', [1400, 100, 4], 'gradient', cross(3)],
    ['one long row', [9000, 1, 1], 'close', box(40, 3)],
    ['one long column', [1, 9000, 3], 'open', disc(3, 20)],
    ['a tall strip', [2, 20000, 1], 'blackhat', box(2, 11)],
    ['tables that grow many times', [160, 160, 1], 'dilate', cross(141)],
    ['the blocks of a tall box', [150, 200, 2], 'open', box(6, 23)],
    ['more chords than one pass takes', [70, 70, 1], 'erode', disc(61)],
  ])('has no seams in %s', (_, size, operation, cells) =>
    expectOperation(imageOf(...size, 1), operation, cells),
  );
});
