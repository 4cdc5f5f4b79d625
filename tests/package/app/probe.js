// Starts the backend on two threads and checks a kernel that is large enough to use both. It is
// global so that scripts, workers, ES modules and CommonJS can all load it.
globalThis.probe = async (tf, wasm) => {
  wasm.setThreadsCount(2);
  if (!(await tf.setBackend('wasm'))) return { started: false };
  const [rows, columns] = [700, 500];
  const values = Float32Array.from({ length: rows * columns }, (_, i) => i);
  const result = tf.tidy(() => tf.transpose(tf.tensor2d(values, [rows, columns])).dataSync());
  const computes =
    result.length === values.length &&
    result.every((value, i) => value === (i % rows) * columns + Math.floor(i / rows));
  return { computes, ...wasm.getBuildInfo() };
};

// Returns a function that says how many kernels have run since it was last called.
globalThis.countKernels = (tf) => {
  const engine = tf.engine();
  const { runKernel } = engine;
  const names = [];
  engine.runKernel = (name, ...rest) => (names.push(name), runKernel.call(engine, name, ...rest));
  return () => names.splice(0).length;
};
