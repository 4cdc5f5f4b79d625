import builds from '../../builds.json';
import type { EmscriptenModule } from './emscripten.js';

export type BuildName = keyof typeof builds;

export interface BuildInfo {
  build: BuildName;
  threads: number;
  reason: string;
}

export interface Instance {
  wasm: EmscriptenModule;
  info: BuildInfo;
  dispose(): void;
}

interface Internals {
  _internal_set_threads(threads: number): number;
  PThread?: { terminateAllThreads(): void };
}

export async function instantiate(build: BuildName, threads: number): Promise<Instance> {
  const glue = `${__dirname}/${builds[build].file}.cjs`;
  const wasm: EmscriptenModule & Internals = await require(glue)({ workers: threads - 1 });
  wasm._internal_set_threads(threads);
  const dispose = (): void => {
    wasm._internal_set_threads(1);
    wasm.PThread?.terminateAllThreads();
  };
  return { wasm, info: { build, threads, reason: '' }, dispose };
}
