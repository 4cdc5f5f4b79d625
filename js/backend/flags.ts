/** The tf.js flags by which users ask what the host supports, or turn a feature off. */
import { env } from '@tensorflow/tfjs-core';
import type { Feature } from '../module/builds.js';
import { obstacleTo } from '../module/features.js';
import { registerWinogradFlag } from './winograd.js';

const FLAGS: [Feature, string][] = [
  ['simd', 'WASM_HAS_SIMD_SUPPORT'],
  ['relaxed_simd', 'WASM_HAS_RELAXED_SIMD_SUPPORT'],
  ['threads', 'WASM_HAS_MULTITHREAD_SUPPORT'],
];

export function registerFlags(): void {
  for (const [feature, flag] of FLAGS) env().registerFlag(flag, () => !obstacleTo(feature));
  registerWinogradFlag();
}

/** A flag set to true gives nothing that the host lacks: the loader checks for itself. */
export async function featuresTurnedOff(): Promise<Partial<Record<Feature, string>>> {
  const off: Partial<Record<Feature, string>> = {};
  for (const [feature, flag] of FLAGS) {
    if (!(await env().getAsync(flag))) off[feature] = `The flag ${flag} is false.`;
  }
  return off;
}
