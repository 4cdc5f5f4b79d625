import ort from 'tfjs-wasm-kernels/onnx';
import { probeOnnx } from './probe.mjs';

globalThis.outcome = probeOnnx(ort, { proxy: true });
