import { load } from 'tfjs-wasm-kernels/module';

globalThis.outcome = load({ threads: 2 }).then((module) => {
  const x = module.createTensor('int32', [1, 2, 3, 4]);
  const out = module.createTensor('int32', 4);
  module.kernels.Transpose(x, out, [2, 2], [1, 0]);
  return { computes: module.readTensor(out).join() === '1,3,2,4', ...module.info };
});
