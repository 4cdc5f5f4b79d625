import 'tfjs-wasm-kernels/inline';
import './main.mjs';
