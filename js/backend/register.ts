import { env, registerBackend, backend } from '@tensorflow/tfjs-core';
import { type BuildInfo, type BuildName, instantiate } from '../module/load.js';
import { BackendWasm } from './backend.js';

let threadsCount = 2;
export const setThreadsCount = (count: number): void => void (threadsCount = count);
export const getBuildInfo = (): BuildInfo => (backend() as BackendWasm).instance.info;
export const getThreadsCount = (): number => getBuildInfo().threads;

for (const flag of ['SIMD', 'RELAXED_SIMD', 'MULTITHREAD']) {
  env().registerFlag(`WASM_HAS_${flag}_SUPPORT`, () => true);
}

registerBackend(
  'wasm',
  async () => {
    const has = (flag: string): boolean => env().getBool(`WASM_HAS_${flag}_SUPPORT`);
    const threaded = has('SIMD') && has('MULTITHREAD');
    const simd = `${has('RELAXED_SIMD') ? 'relaxed-' : ''}simd${threaded ? '-threads' : ''}`;
    const build = (has('SIMD') ? simd : 'scalar') as BuildName;
    return new BackendWasm(await instantiate(build, threaded ? threadsCount : 1));
  },
  2,
);
