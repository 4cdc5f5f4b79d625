import 'tfjs-wasm-kernels/module/inline';
import './main-with-module.mjs';
