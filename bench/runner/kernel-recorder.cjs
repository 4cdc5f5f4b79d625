// Times each kernel call. tf.profile would too, but it omits the attributes and costs more than a
// small kernel does.

function describe({ inputs, attrs }) {
  const shapes = Object.values(inputs)
    .filter(Boolean)
    .map(({ shape }) => `[${shape}]`);
  const stride = Math.max(...[attrs?.strides ?? 1].flat());
  return [...shapes.slice(0, 3), ...(stride > 1 ? [`stride ${stride}`] : [])].join(' ');
}

/** Resolves to the kernel calls that `run` made, and to `total`, the time that it resolved to. */
async function recordKernels(tf, run) {
  const calls = [];
  const kernels = tf.getKernelsForBackend(tf.getBackend());
  const originals = kernels.map((kernel) => kernel.kernelFunc);
  kernels.forEach((kernel, i) => {
    kernel.kernelFunc = (args) => {
      const start = performance.now();
      const outputs = originals[i](args);
      calls.push({ kernel: kernel.kernelName, ms: performance.now() - start, args });
      return outputs;
    };
  });
  try {
    const total = await run();
    return {
      total,
      calls: calls.map(({ args, ...call }) => ({ ...call, shapes: describe(args) })),
    };
  } finally {
    kernels.forEach((kernel, i) => (kernel.kernelFunc = originals[i]));
  }
}

module.exports = { recordKernels };
