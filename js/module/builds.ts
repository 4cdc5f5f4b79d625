import builds from '../../builds.json';

/** The builds of the module, the fastest first. */
export type BuildName =
  'relaxed-simd-threads' | 'simd-threads' | 'relaxed-simd' | 'simd' | 'scalar';

/** What is running. */
export interface BuildInfo {
  readonly build: BuildName;
  /** The calling thread counts as one. */
  readonly threads: number;
  /** Why no faster build runs, or no more threads: a sentence or a few, for people to read. */
  readonly reason: string;
}

export type Feature = 'simd' | 'relaxed_simd' | 'threads';

const BUILDS: Record<BuildName, { file: string; features: string[] }> = builds;

export const BUILD_NAMES = Object.keys(BUILDS) as BuildName[];

export const featuresOf = (build: BuildName): Feature[] => BUILDS[build].features as Feature[];

export const isThreaded = (build: BuildName): boolean => featuresOf(build).includes('threads');

export const fileOf = (build: BuildName): string => `${BUILDS[build].file}.wasm`;
