// The JavaScript that @tensorflow/tfjs-backend-wasm has for dilation runs unchanged on our module.
const { arb, expectValues, forAll, sample, tf } = require('../support/index.cjs');
const { outputSize, windowGeometry } = require('../support/windows.cjs');

/** The incumbent's kernel configurations, by name, kept out of tf.js's registry. */
function incumbentKernels() {
  const configs = {};
  jest.doMock('@tensorflow/tfjs-core', () => ({
    ...tf,
    env: () => ({ registerFlag() {} }),
    registerBackend() {},
    registerKernel: (config) => (configs[config.kernelName] = config),
  }));
  require('@tensorflow/tfjs-backend-wasm');
  jest.dontMock('@tensorflow/tfjs-core');
  return configs;
}

const configs = incumbentKernels();

test.each([tf.Dilation2D, tf.Dilation2DBackpropInput, tf.Dilation2DBackpropFilter])(
  "the incumbent's wrapper for %s gives what ours gives",
  (name) => {
    const theirs = `Incumbent${name}`;
    tf.registerKernel({ ...configs[name], kernelName: theirs });
    configs[name].setupFunc(tf.backend());

    const cases = {
      geometry: windowGeometry(),
      dtype: arb.dtype('float32', 'int32'),
      seed: arb.seed,
    };
    forAll(cases, ({ geometry, dtype, seed }) => {
      const { batch, size, filter, channels, strides, dilations, pad } = geometry;
      const shapes = {
        x: [batch, ...size, channels],
        filter: [...filter, channels],
        dy: [batch, ...outputSize(geometry), channels],
      };
      const inputs = Object.fromEntries(
        Object.entries(shapes).map(([key, shape], i) => [
          key,
          sample(shape, { dtype, seed: seed + i }).tensor(),
        ]),
      );
      const run = (kernel) => tf.engine().runKernel(kernel, inputs, { strides, dilations, pad });
      expectValues(run(theirs), run(name));
    });
  },
);
