import { loadModel } from 'tfjs-wasm-kernels/model';
import { probeModel } from './probe.mjs';

globalThis.outcome = probeModel(loadModel);
