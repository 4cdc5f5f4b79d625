// Kernel workloads. `make(tf)` returns the call to time; `target` is the ratio that the row must
// reach: the incumbent's time over ours, on one thread, through the tf op, on Node 24.

const random = (tf, shape) => tf.randomUniform(shape, -1, 1, 'float32', 1);

/** Each of `inputs` is a shape, to fill with random floats, or a function of tf. */
const workload = (inputs, call) => ({
  make(tf) {
    const tensors = inputs.map((input) => (Array.isArray(input) ? random(tf, input) : input(tf)));
    return () => call(tf, ...tensors);
  },
});

const atLeast = (target, row) => ({ ...row, target });

const flat = (shape) => (tf) => tf.zeros(shape);

const dilation = (x, filter, strides = 1) =>
  workload([x, filter], (tf, image, element) => tf.dilation2d(image, element, strides, 'same'));

const dilationGradient = (of, shape, filterShape) =>
  workload([shape, filterShape, shape], (tf, x, filter, dy) => {
    const attributes = { strides: 1, pad: 'same', dilations: [1, 1] };
    return tf.engine().runKernel(`Dilation2DBackprop${of}`, { x, filter, dy }, attributes);
  });

const fused = (op, shapes, strides) =>
  workload(shapes, (tf, x, filter, bias) =>
    tf.fused[op]({ x, filter, bias, strides, pad: 'same', activation: 'relu6' }),
  );
const depthwise = (x, filter, strides = 1) =>
  fused('depthwiseConv2d', [x, filter, [filter[2] * filter[3]]], strides);
const conv = (x, filter, strides = 1) => fused('conv2d', [x, filter, [filter[3]]], strides);

/** The op of that name, on random tensors of these shapes and then on plain arguments. */
const op = (name, shapes, ...attributes) =>
  workload(shapes, (tf, ...tensors) => tf[name](...tensors, ...attributes));

function batchNorm(shape) {
  const channels = shape.slice(-1);
  return op('batchNorm', [shape, channels, (tf) => tf.ones(channels), channels, channels]);
}

const concat = (shapes, axis) => workload(shapes, (tf, ...parts) => tf.concat(parts, axis));

const resize = (name, shape, size) => workload([shape], (tf, x) => tf.image[name](x, size));

// prettier-ignore
const headline = {
  'dilation 512x512x1, 3x3': atLeast(20, dilation([1, 512, 512, 1], [3, 3, 1])),
  'dilation 256x256x3, 5x5': atLeast(20, dilation([1, 256, 256, 3], [5, 5, 3])),
  'dilation 64x64x32, 3x3': atLeast(20, dilation([1, 64, 64, 32], [3, 3, 32])),
  'dilation 512x512x1, flat 15x15': atLeast(80, dilation([1, 512, 512, 1], flat([15, 15, 1]))),
  'dilation input gradient 64x64x32': atLeast(6, dilationGradient('Input', [1, 64, 64, 32], [3, 3, 32])),
  'dilation filter gradient 64x64x32': atLeast(6, dilationGradient('Filter', [1, 64, 64, 32], [3, 3, 32])),
  'depthwise 112x112x32, 3x3': atLeast(2.2, depthwise([1, 112, 112, 32], [3, 3, 32, 1])),
  'depthwise 112x112x96, 3x3, stride 2': atLeast(1.4, depthwise([1, 112, 112, 96], [3, 3, 96, 1], 2)),
  'depthwise 28x28x144, 5x5': atLeast(2, depthwise([1, 28, 28, 144], [5, 5, 144, 1])),
  'depthwise 56x56x16, 3x3, multiplier 2': atLeast(5, depthwise([1, 56, 56, 16], [3, 3, 16, 2])),
  'depthToSpace 128x128x12, block 2': atLeast(50, op('depthToSpace', [[1, 128, 128, 12]], 2)),
  'depthToSpace 48x48x256, block 2': atLeast(80, op('depthToSpace', [[1, 48, 48, 256]], 2)),
};

const map = [1, 56, 56, 96];

// prettier-ignore
const general = {
  'conv 28x28x192, 1x1 to 64': atLeast(1.35, conv([1, 28, 28, 192], [1, 1, 192, 64])),
  'conv 56x56x64, 3x3 to 64': atLeast(2.5, conv([1, 56, 56, 64], [3, 3, 64, 64])),
  'conv 224x224x3, 3x3 to 32, stride 2': atLeast(1.25, conv([1, 224, 224, 3], [3, 3, 3, 32], 2)),
  'conv 128x128x8, 3x3 to 1': atLeast(3, conv([1, 128, 128, 8], [3, 3, 8, 1])),
  'matMul 512': atLeast(1.35, op('matMul', [[512, 512], [512, 512]])),
  'matMul 12x128x64, batched, transposed': atLeast(15, op('matMul', [[12, 128, 64], [12, 128, 64]], false, true)),
  'batchNorm': atLeast(8, batchNorm(map)),
  'maximum with a scalar': atLeast(24, op('maximum', [map, []])),
  'tanh': atLeast(12, op('tanh', [map])),
  'mean over height and width': atLeast(6, op('mean', [map], [1, 2])),
  'transpose to channels-first': atLeast(1.5, op('transpose', [map], [0, 3, 1, 2])),
  'concat on channels': atLeast(1.5, concat([map, map], 3)),
  'add of 16 values (call overhead)': atLeast(1, op('add', [[16], [16]])),
};

const odd = [1, 57, 55, 37];

// The same kinds of work at odd sizes and other channel counts, which show a path that was tuned
// for the shapes above alone.
// prettier-ignore
const neighbours = {
  'dilation 481x643x1, 3x3': dilation([1, 481, 643, 1], [3, 3, 1]),
  'dilation 199x301x2, 7x3': dilation([1, 199, 301, 2], [7, 3, 2]),
  'dilation 61x67x19, 3x3, stride 2': dilation([1, 61, 67, 19], [3, 3, 19], 2),
  'dilation 255x257x3, flat 9x21': dilation([1, 255, 257, 3], flat([9, 21, 3])),
  'dilation input gradient 127x129x3': dilationGradient('Input', [1, 127, 129, 3], [5, 5, 3]),
  'dilation filter gradient 63x65x21': dilationGradient('Filter', [1, 63, 65, 21], [3, 3, 21]),
  'depthwise 255x257x3, 3x3': depthwise([1, 255, 257, 3], [3, 3, 3, 1]),
  'depthwise 75x77x30, 3x3': depthwise([1, 75, 77, 30], [3, 3, 30, 1]),
  'depthwise 7x7x960, 3x3': depthwise([1, 7, 7, 960], [3, 3, 960, 1]),
  'depthwise 57x55x72, 5x5, stride 2': depthwise([1, 57, 55, 72], [5, 5, 72, 1], 2),
  'depthwise 14x14x384, 7x7': depthwise([1, 14, 14, 384], [7, 7, 384, 1]),
  'depthwise 45x47x10, 3x3, multiplier 3': depthwise([1, 45, 47, 10], [3, 3, 10, 3]),
  'depthToSpace 85x87x27, block 3': op('depthToSpace', [[1, 85, 87, 27]], 3),
  'depthToSpace 181x179x4, block 2': op('depthToSpace', [[1, 181, 179, 4]], 2),
  'depthToSpace 63x65x48, block 4': op('depthToSpace', [[1, 63, 65, 48]], 4),
  'conv 7x7x960, 1x1 to 160': conv([1, 7, 7, 960], [1, 1, 960, 160]),
  'conv 111x113x16, 1x1 to 42': conv([1, 111, 113, 16], [1, 1, 16, 42]),
  'conv 37x41x48, 3x3 to 52': conv([1, 37, 41, 48], [3, 3, 48, 52]),
  'conv 13x13x256, 3x3 to 256': conv([1, 13, 13, 256], [3, 3, 256, 256]),
  'conv 95x97x16, 3x3 to 16': conv([1, 95, 97, 16], [3, 3, 16, 16]),
  'conv 57x55x32, 3x3 to 64, stride 2': conv([1, 57, 55, 32], [3, 3, 32, 64], 2),
  'conv 17x17x128, 1x7 to 192': conv([1, 17, 17, 128], [1, 7, 128, 192]),
  'conv 191x193x3, 5x5 to 24, stride 2': conv([1, 191, 193, 3], [5, 5, 3, 24], 2),
  'conv 99x101x12, 3x3 to 3': conv([1, 99, 101, 12], [3, 3, 12, 3]),
  'conv transposed 32x32x32, 4x4 to 16, stride 2': op('conv2dTranspose', [[1, 32, 32, 32], [4, 4, 16, 32]], [1, 64, 64, 16], 2, 'same'),
  'matMul 301x517x259': op('matMul', [[301, 517], [517, 259]]),
  'matMul 1x1280x1001': op('matMul', [[1, 1280], [1280, 1001]]),
  'matMul 6x97x50, batched, transposed': op('matMul', [[6, 97, 50], [6, 97, 50]], true, false),
  'batchNorm 57x55x37': batchNorm(odd),
  'minimum with a scalar 57x55x37': op('minimum', [odd, []]),
  'mul by channel 57x55x37': op('mul', [odd, [37]]),
  'add 57x55x37': op('add', [odd, odd]),
  'prelu 57x55x37': op('prelu', [odd, [1, 1, 37]]),
  'sigmoid 57x55x37': op('sigmoid', [odd]),
  'exp 57x55x37': op('exp', [odd]),
  'softmax 197x1001': op('softmax', [[197, 1001]]),
  'sum over channels 57x55x37': op('sum', [odd], 3),
  'max over height and width 57x55x37': op('max', [odd], [1, 2]),
  'argMax over channels 57x55x37': op('argMax', [odd], 3),
  'maxPool 57x55x37, 3x3, stride 2': op('maxPool', [odd], 3, 2, 'same'),
  'avgPool 57x55x37, 3x3': op('avgPool', [odd], 3, 1, 'same'),
  'resizeBilinear 57x55x37, doubled': resize('resizeBilinear', odd, [114, 110]),
  'resizeBilinear 480x640x3 to 224x224': resize('resizeBilinear', [1, 480, 640, 3], [224, 224]),
  'pad 57x55x37': op('pad', [odd], [[0, 0], [1, 1], [1, 1], [0, 3]]),
  'transpose to channels-last 3x223x225': op('transpose', [[1, 3, 223, 225]], [0, 2, 3, 1]),
  'concat on channels 57x55x37 and 5': concat([odd, [1, 57, 55, 5]], 3),
};

/** `layers` convolutions in a row, each with a filter of its own. */
function stack(shape, filterShape, layers) {
  const filter = (tf) => tf.tidy(() => tf.mul(random(tf, filterShape), 0.02));
  return workload([shape, ...Array(layers).fill(filter)], (tf, x, ...filters) =>
    tf.tidy(() => filters.reduce((y, each) => tf.conv2d(y, each, 1, 'same'), x)),
  );
}

const words = (length) => (tf) =>
  tf.tensor1d(Array.from({ length }, (_, i) => `word ${i} of many`));

// Off the beaten track: thin images, short axes, ordered data and many small items.
// prettier-ignore
const awkward = {
  'conv 16000x1x1, 512x1': atLeast(2, op('conv2d', [[1, 16000, 1, 1], [512, 1, 1, 1]], 1, 'same')),
  'depthwise 16000x1x1, 65x1': atLeast(2, op('depthwiseConv2d', [[1, 16000, 1, 1], [65, 1, 1, 1]], 1, 'same')),
  'maxPool 60000x1x1, 9x1': atLeast(1.5, op('maxPool', [[1, 60000, 1, 1]], [9, 1], 1, 'same')),
  'cumsum 500000x2, last axis': atLeast(1.2, op('cumsum', [[500000, 2]], 1)),
  'topk 1000 of a million, ascending': atLeast(1.5, op('topk', [(tf) => tf.range(0, 1e6)], 1000)),
  'transpose 100000x2x2, last two axes': atLeast(1.2, op('transpose', [[100000, 2, 2]], [0, 2, 1])),
  'matMul 20000x3x3, batched': atLeast(1.5, op('matMul', [[20000, 3, 3], [20000, 3, 3]])),
  'slice 32 of 20000 strings': atLeast(0.5, op('slice', [words(20000)], 640, 32)),
  'conv 8x8x512, 3x3, 16 layers': atLeast(2.5, stack([1, 8, 8, 512], [3, 3, 512, 512], 16)),
};

module.exports = {
  headline,
  general,
  neighbours,
  awkward,
  builders: { random, workload, op, flat, dilation, depthwise, conv },
};
