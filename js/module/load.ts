/** Chooses the fastest build that the host can run and the site can serve, and starts it. */
import { built, version } from 'bundled:artifacts';
import { host } from 'bundled:host';
import { compileBinary, type Compiled, fetchBinary, messageOf } from './binary.js';
import {
  BUILD_NAMES,
  type BuildInfo,
  type BuildName,
  type Feature,
  featuresOf,
  fileOf,
  isThreaded,
} from './builds.js';
import type { EmscriptenModule } from './emscripten.js';
import { hasWebAssembly, obstacleTo } from './features.js';
import { instantiate } from './instantiate.js';
import { hrefOf, isLocation, type LoadOptions } from './options.js';
import { createSharedMemory, defaultThreads, startThreads, stopThreads } from './threads.js';

export interface Instance {
  wasm: EmscriptenModule;
  info: BuildInfo;
  /** Ends the workers. The heap goes with the last reference to `wasm`. */
  dispose(): void;
}

export interface Request extends LoadOptions {
  /** One file to run, whichever build it is. */
  path?: string;
  /** The features that the user has turned off, each with a sentence that says so. */
  without?: Partial<Record<Feature, string>>;
}

const CURE =
  `Use the .wasm files in dist/ of tfjs-wasm-kernels ${version}: serve or copy them, and give ` +
  'their place to setWasmPaths() or load({paths}). With Vite or webpack, give no place at all.';

export function requireWebAssembly(): void {
  if (!hasWebAssembly()) throw new Error('tfjs-wasm-kernels: this host has no WebAssembly.');
}

/** One attempt to load, which keeps note of all that stood in its way. */
class Loader {
  private readonly reasons = new Set<string>();
  private readonly failures: string[] = [];
  private readonly prefix?: string;
  private memory?: WebAssembly.Memory;
  private memoryRefusal?: string;

  constructor(private readonly request: Request) {
    const { paths } = request;
    if (isLocation(paths)) this.prefix = hrefOf(paths);
  }

  async load(): Promise<Instance> {
    const { binary, path, fetch } = this.request;
    let compiled: Compiled | undefined;
    if (binary !== undefined) {
      compiled = await this.attempt('the given binary', compileBinary(binary));
    } else if (path !== undefined) {
      compiled = await this.attempt(path, fetchBinary(path, fetch));
    } else {
      compiled = await this.fetchBest();
    }
    if (!compiled) throw this.failure();
    if (binary ?? path) this.reasons.add('This binary was given.');
    return this.start(compiled);
  }

  private async fetchBest(): Promise<Compiled | undefined> {
    const { build: only, fetch } = this.request;
    if (only) this.reasons.add('This build was asked for.');
    for (const build of only ? [only] : BUILD_NAMES) {
      const location = this.canRun(build) ? this.locate(build) : undefined;
      if (location === undefined) continue;
      const compiled = await this.attempt(location, fetchBinary(location, fetch));
      if (compiled) return compiled;
    }
    return undefined;
  }

  private async attempt(what: string, work: Promise<Compiled>): Promise<Compiled | undefined> {
    try {
      return await work;
    } catch (error) {
      this.failures.push(`Could not use ${what}: ${messageOf(error)}.`);
      return undefined;
    }
  }

  /** Reserves a threaded build's memory too, so that a refusal costs no download. */
  private canRun(build: BuildName): boolean {
    const obstacles = featuresOf(build).flatMap(
      (feature) => obstacleTo(feature) ?? this.request.without?.[feature] ?? [],
    );
    for (const obstacle of obstacles) this.reasons.add(obstacle);
    return obstacles.length === 0 && (!isThreaded(build) || this.reserveMemory());
  }

  private reserveMemory(): boolean {
    try {
      if (!this.memoryRefusal) this.memory ??= createSharedMemory();
    } catch (error) {
      this.memoryRefusal = `The host refused a shared memory: ${messageOf(error)}.`;
      this.reasons.add(this.memoryRefusal);
    }
    return this.memory !== undefined;
  }

  private locate(build: BuildName): string | undefined {
    const { paths } = this.request;
    const file = fileOf(build);
    if (!built.includes(build)) {
      this.reasons.add(`${file} has not been built.`);
      return undefined;
    }
    if (paths === undefined) return host.locate(file);
    if (isLocation(paths)) return this.prefix + file;
    const mapped = paths[file];
    if (mapped) return hrefOf(mapped);
    this.reasons.add(`The map of paths has no ${file}.`);
    return undefined;
  }

  private async start({ module, build }: Compiled): Promise<Instance> {
    const threaded = isThreaded(build);
    if (threaded && !this.reserveMemory()) throw this.failure();
    const wasm = await instantiate(module, threaded ? this.memory : undefined);

    let threads = threaded ? (this.request.threads ?? defaultThreads()) : 1;
    if (threads > 1) {
      const obstacle =
        obstacleTo('threads') ??
        this.request.without?.threads ??
        (await startThreads(wasm, threads, this.prefix));
      if (obstacle) {
        this.reasons.add(obstacle);
        threads = 1;
      }
    }
    const reason = [...this.reasons, ...this.failures].join(' ') || 'This is the fastest build.';
    return {
      wasm,
      info: Object.freeze({ build, threads, reason }),
      dispose: () => stopThreads(wasm),
    };
  }

  private failure(): Error {
    const causes = this.failures.length > 0 ? [...this.failures, CURE] : [...this.reasons];
    return new Error(['tfjs-wasm-kernels could not load its module.', ...causes].join('\n  '));
  }
}

export async function loadInstance(request: Request): Promise<Instance> {
  requireWebAssembly();
  return new Loader(request).load();
}
