/** tfjs-wasm-kernels/onnx: onnxruntime-web's interface, with our kernels behind it. */
import * as common from 'onnxruntime-common';
import { backend, setWasmPaths } from './backend.js';

for (const name of ['cpu', 'wasm']) common.registerBackend(name, backend, 10);

export * from 'onnxruntime-common';
export { setWasmPaths };

/** @internal */
export default { ...common, setWasmPaths };
