// Bad attributes and shapes on their way through TensorFlow.js.
const { expectValues, tf, useBackend } = require('../support/index.cjs');
const { SIZES, programNames, runProgram } = require('./programs/index.cjs');
const { watched } = require('./watched.cjs');

const TRAP = /memory access out of bounds|unreachable|Aborted|Sanitizer|call stack size/;
const WINDOW_ATTRIBUTES = { strides: /stride/i, dilations: /dilation/i, filterSize: /filter/i };
const NOT_A_WINDOW_SIZE = [0, -1, 1.5, NaN, 2 ** 32 + 1];

useBackend();

/** Calls `visit` with each kernel call that a program makes, before the kernel runs. */
function forEachKernelCall(program, visit) {
  const engine = tf.engine();
  const { runKernel } = engine;
  engine.runKernel = (kernel, inputs, attrs = {}) => {
    // Past the engine, which has its own opinions and keeps tensors for gradients.
    const rerun = (changes) => {
      const backend = tf.backend();
      const buffers = backend.numDataIds();
      try {
        const results = tf
          .getKernel(kernel, 'wasm')
          .kernelFunc({ backend, inputs, attrs, ...changes });
        for (const { dataId } of [results].flat()) backend.disposeData(dataId);
      } catch (error) {
        if (error instanceof WebAssembly.RuntimeError || TRAP.test(error.message)) throw error;
        return error.message;
      } finally {
        expect(backend.numDataIds()).toBe(buffers);
      }
    };
    visit({ kernel, inputs, attrs, rerun });
    return runKernel.call(engine, kernel, inputs, attrs);
  };
  try {
    return runProgram(program, SIZES.tiny);
  } finally {
    engine.runKernel = runKernel;
  }
}

/** `value` with its middle number, however deeply nested, replaced by `change(number)`. */
function withNumber(value, change) {
  if (!Array.isArray(value)) return change(value);
  const middle = value.length >> 1;
  return value.with(middle, withNumber(value[middle], change));
}

const hasNumber = (value) => typeof [value].flat(Infinity)[0] === 'number';

function spoilAttributes({ kernel, attrs, rerun }, doing) {
  return Object.keys(attrs)
    .filter((name) => hasNumber(attrs[name]))
    .flatMap((name) => {
      const naming = kernel === 'StridedSlice' ? undefined : WINDOW_ATTRIBUTES[name];
      return [...NOT_A_WINDOW_SIZE, ...(naming ? [] : [-(2 ** 31), Infinity])].flatMap((bad) => {
        const spoiled = withNumber(attrs[name], () => bad);
        const what = doing(`${kernel}'s ${name} = ${spoiled}`);
        const message = rerun({ attrs: { ...attrs, [name]: spoiled } });
        return naming && !naming.test(message) ? `${what}: ${message ?? 'accepted'}` : [];
      });
    });
}

/** Inputs whose shapes are wrong, also where their sizes are right. A gradient's must be refused. */
function spoilShapes({ kernel, inputs, rerun }, doing) {
  return Object.entries(inputs).flatMap(([name, input]) => {
    if (!input?.shape || input.dtype === 'string' || input.dtype === 'complex64') return [];
    const { shape } = input;
    const shapes = [
      shape.toReversed(),
      [input.size],
      [...shape, 2],
      shape.map((length) => length + 1),
      [0],
    ];
    return shapes
      .filter((other) => !tf.util.arraysEqual(other, shape))
      .flatMap((other) => {
        const what = doing(`${kernel}'s ${name} of shape [${other}] for [${shape}]`);
        const spoiled = tf.zeros(other, input.dtype);
        const message = rerun({
          inputs: Object.assign(Array.isArray(inputs) ? [] : {}, inputs, { [name]: spoiled }),
        });
        spoiled.dispose();
        return name === 'dy' && !/\bdy(_id)?\b/.test(message)
          ? `${what}: ${message ?? 'accepted'}`
          : [];
      });
  });
}

test.each(programNames)('the kernels of %s survive spoiled attributes and shapes', (program) => {
  const expected = runProgram(program, SIZES.tiny);
  const faults = [];
  const result = watched((doing) =>
    forEachKernelCall(program, (call) =>
      faults.push(...spoilAttributes(call, doing), ...spoilShapes(call, doing)),
    ),
  );
  expect(faults).toEqual([]);
  expect(result).toBe(expected);
});

describe('an op names', () => {
  const x = () => tf.ones([1, 4, 4, 4]);
  const filter = (...channels) => tf.ones([2, 2, 4, ...channels]);
  const fused = (op) => (strides, dilations) =>
    op({ x: x(), filter: filter(1), strides, pad: 'same', dilations });
  const windowOps = Object.entries({
    conv2d: (stride, dilation) => tf.conv2d(x(), filter(1), stride, 'same', 'NHWC', dilation),
    depthwiseConv2d: (stride, dilation) =>
      tf.depthwiseConv2d(x(), filter(1), stride, 'same', 'NHWC', dilation),
    dilation2d: (stride, dilation) => tf.dilation2d(x(), filter(), stride, 'same', dilation),
    'fused.conv2d': fused(tf.fused.conv2d),
    'fused.depthwiseConv2d': fused(tf.fused.depthwiseConv2d),
  });

  test.each(windowOps)('a bad stride or dilation of %s', (_, op) => {
    for (const bad of NOT_A_WINDOW_SIZE) {
      expect(() => op(bad, 1)).toThrow(/stride/i);
      expect(() => op(1, bad)).toThrow(/dilat/i);
    }
  });

  test.each(['maxPool', 'avgPool'])('a bad stride or filter size of %s', (op) => {
    for (const bad of NOT_A_WINDOW_SIZE) {
      expect(() => tf[op](x(), 2, bad, 'same')).toThrow(/stride/i);
      expect(() => tf[op](x(), bad, 1, 'same')).toThrow(/filter/i);
    }
  });

  test.each([2 ** 16, 2 ** 31, 2 ** 32 + 2])('a DepthToSpace block of %d', (blockSize) => {
    const run = (x) =>
      tf.engine().runKernel('DepthToSpace', { x }, { blockSize, dataFormat: 'NHWC' });
    expect(() => tf.depthToSpace(x(), blockSize)).toThrow(/block|divisible/i);
    expect(() => run(x())).toThrow(/block/i);
    // No channels are divisible by anything, so tfjs-core lets this through.
    expect(() => tf.depthToSpace(tf.zeros([1, 2 ** 15, 2, 0]), blockSize)).toThrow(/block/i);
    expectValues(tf.depthToSpace(tf.ones([1, 1, 1, 4]), 2), [1, 1, 1, 1]);
  });
});
