// A page's script, with no configuration.
import * as tf from '@tensorflow/tfjs-core';
import * as wasm from 'tfjs-wasm-kernels';
import './probe.js';

globalThis.outcome = globalThis.probe(tf, wasm);
