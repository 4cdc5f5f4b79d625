// The helpers that tfjs-wasm-kernels/module has for images.
const { load, slidingWindow } = require('tfjs-wasm-kernels/module');
const { arb, build, expectValues, fc, forAll, tf } = require('../support/index.cjs');

let bare;
beforeAll(async () => (bare = await load({ build, threads: 1 })));
afterAll(() => bare.dispose());

describe('pixels', () => {
  const size = { width: 5, height: 1 };
  const ramp = (bytesPerPixel) => Uint8Array.from({ length: 5 * bytesPerPixel }, (_, i) => 250 - i);

  test.each([
    ['grey', 1, undefined, 1],
    ['grey and alpha', 2, undefined, 1],
    ['RGB', 3, undefined, 3],
    ['RGBA', 4, undefined, 3],
    ['RGBA, with alpha', 4, 4, 4],
    ['the red of RGB', 3, 1, 1],
  ])('%s goes in, and comes out as RGBA', (_, bytesPerPixel, asked, channels) => {
    const { disposeTensor, fromPixels, readTensor, toPixels, wasm } = bare;
    const inUse = wasm._memory_in_use();
    const data = ramp(bytesPerPixel);
    const image = fromPixels({ data, ...size }, asked);
    const kept = data.filter((_, i) => i % bytesPerPixel < channels);
    expect(readTensor(image)).toEqual(Float32Array.from(kept));

    const rgba = Uint8ClampedArray.from({ length: 20 }, (_, i) => {
      const [pixel, channel] = [i >> 2, i & 3];
      return channel === 3 && channels < 4 ? 255 : kept[pixel * channels + (channel % channels)];
    });
    expect(toPixels(image, size)).toEqual({ data: rgba, ...size });
    disposeTensor(image);
    expect(wasm._memory_in_use()).toBe(inUse);
  });

  test('values are rounded and clamped on the way out', () => {
    const values = [-1, 0.49999997, 0.5, 254.5, 300, Infinity, -Infinity, NaN];
    const { data } = bare.toPixels(bare.createTensor('float32', values), { width: 2, height: 1 });
    expectValues(data, [0, 0, 1, 255, 255, 255, 0, 0]);
  });

  test('bad arguments are named, and leak nothing', () => {
    const { createTensor, fromPixels, toPixels, wasm } = bare;
    const [floats, bools] = [createTensor('float32', 10), createTensor('bool', 5)];
    const inUse = wasm._memory_in_use();
    expect(() => fromPixels(ramp(4))).toThrow('no array named data');
    expect(() => fromPixels({ data: ramp(4), width: 5 })).toThrow('height is undefined');
    expect(() => fromPixels({ data: ramp(5), ...size })).toThrow('25 values for 5×1 pixels');
    expect(() => fromPixels({ data: ramp(3), ...size }, 4)).toThrow('channels is 4');
    expect(() => toPixels(floats)).toThrow('width is undefined');
    expect(() => toPixels(floats, size)).toThrow('10 values for 5×1 pixels');
    expect(() => toPixels(bools, size)).toThrow('bool');
    expect(() => toPixels(98765, size)).toThrow('98765');
    expect(wasm._memory_in_use()).toBe(inUse);
  });
});

describe('slidingWindow', () => {
  test("agrees with tfjs-core's geometry", () => {
    const sizes = fc.oneof(arb.int(1, 4), fc.tuple(arb.int(1, 4), arb.int(1, 4)));
    const options = {
      height: arb.int(13, 30),
      width: arb.int(13, 30),
      filter: sizes,
      stride: sizes,
      dilation: sizes,
      pad: arb.oneOf('same', 'valid'),
    };
    forAll(
      options,
      (each) => {
        const { height, width, filter, stride, dilation, pad } = each;
        const shape = [1, height, width, 1];
        const info = tf.backend_util.computePool2DInfo(shape, filter, stride, dilation, pad);
        expect(slidingWindow(each)).toEqual({
          ...{ inH: height, outH: info.outHeight, filterH: info.filterHeight },
          ...{ inW: width, outW: info.outWidth, filterW: info.filterWidth },
          ...{
            strideH: info.strideHeight,
            dilationH: info.dilationHeight,
            padTop: info.padInfo.top,
          },
          ...{
            strideW: info.strideWidth,
            dilationW: info.dilationWidth,
            padLeft: info.padInfo.left,
          },
        });
      },
      { runs: 200 },
    );
  });

  test.each([
    [{ strides: 2 }, 'strides is unknown'],
    [{ height: undefined }, 'height is undefined'],
    [{ filter: [3, 0] }, 'filter is [3,0]'],
    [{ stride: 1.5 }, 'stride is 1.5'],
    [{ pad: 'full' }, 'pad is "full"'],
    [{ pad: 'valid', dilation: 2 }, 'within the 6×4 input'],
  ])('refuses %j', (change, message) => {
    const options = { height: 4, width: 6, filter: 3, pad: 'same', ...change };
    expect(() => slidingWindow(options)).toThrow(message);
  });
});

describe("a geometry object's keys", () => {
  const window = slidingWindow({ height: 1, width: 1, filter: 1, pad: 'same' });
  const tensors = () => [[2], [3], 1].map((from) => bare.createTensor('float32', from));
  const dilate = (geometry) => bare.kernels.Dilation2D(...tensors(), 'float32', 1, 1, geometry);

  test('are named when missing or misspelt', () => {
    const { padLeft, ...rest } = window;
    expect(() => dilate(rest)).toThrow(/^Dilation2D: window lacks padLeft$/);
    expect(() => dilate({ ...rest, padleft: padLeft })).toThrow(
      'window lacks padLeft, and has the unknown padleft',
    );
    expect(() => dilate(undefined)).toThrow('window lacks inH, inW');
  });

  test('are named within a nested object', () => {
    const geometry = { layout: 'nhwc', batch: 1, inChannels: 1, outChannels: 1 };
    const convolve = (more) => bare.kernels.Conv2D(...tensors(), { ...geometry, ...more });
    expect(() => convolve({ windows: window })).toThrow(
      'lacks window, and has the unknown windows',
    );
    expect(() => convolve({ window: { ...window, inH: undefined } })).toThrow('.window lacks inH');
  });

  test('may leave a flag out, but not misspell it', () => {
    const geometry = { aBatch: [], bBatch: [], outBatch: [], rows: 1, depth: 1, columns: 1 };
    const [a, b, out] = tensors();
    bare.kernels.BatchMatMul(a, b, out, geometry);
    expectValues(bare.readTensor(out), [6]);
    expect(() => bare.kernels.BatchMatMul(a, b, out, { ...geometry, transpose_b: true })).toThrow(
      'transposeB, and has the unknown transpose_b',
    );
  });

  test("may include others of the caller's own", () => {
    const [x, filter, out] = tensors();
    bare.kernels.Dilation2D(x, filter, out, 'float32', 1, 1, { ...window, name: 'mine' });
    expectValues(bare.readTensor(out), [5]);
  });
});
