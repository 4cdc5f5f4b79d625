/** Chooses the fastest build that the host can run and the site can serve, and starts it. */
import { built, version } from 'bundled:artifacts';
import { host } from 'bundled:host';
import { compileBinary, type Compiled, compileEmbedded, fetchBinary, messageOf } from './binary.js';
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
import { promptCollection } from './collection.js';
import type { Embedded } from './hosts/host.js';
import { instantiate } from './instantiate.js';
import { hrefOf, isLocation, type LoadOptions, type Fetch, type Paths } from './options.js';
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
  /** In place of those that the host has. */
  embedded?: Embedded;
  /** With this, `path` or `paths` that lead to no usable file give way to the package's own. */
  onFallback?(failures: string): void;
}

const CURE =
  `Use the .wasm files in dist/ of tfjs-wasm-kernels ${version}: serve or copy them, and give ` +
  'their place to setWasmPaths() or load({paths}). Or, with a bundler, give no place and import ' +
  'tfjs-wasm-kernels/inline, or the /inline of the entry that you use, which holds a binary.';

export function requireWebAssembly(): void {
  if (!hasWebAssembly()) throw new Error('tfjs-wasm-kernels: this host has no WebAssembly.');
}

/** One attempt to load, which keeps note of all that stood in its way. */
class Loader {
  private readonly reasons = new Set<string>();
  private readonly failures = new Set<string>();
  /** Where the user keeps our files, the workers' script among them. */
  private prefix?: string;
  private memory?: WebAssembly.Memory;
  private memoryRefusal?: string;

  constructor(private readonly request: Request) {}

  async load(): Promise<Instance> {
    const { binary, build, path, paths } = this.request;
    if (binary ?? path) this.reasons.add('This binary was given.');
    else if (build) this.reasons.add('This build was asked for.');
    let compiled: Compiled | undefined;
    if (binary !== undefined) {
      compiled = await this.attempt('the given binary', compileBinary(binary));
    } else if (path !== undefined || paths !== undefined) {
      compiled = (await this.fetchGiven()) ?? (await this.fallBack());
    } else {
      compiled = await this.findOwn(this.request.fetch);
    }
    if (!compiled) throw this.failure();
    return this.start(compiled);
  }

  private get candidates(): BuildName[] {
    return this.request.build ? [this.request.build] : BUILD_NAMES;
  }

  private async fetchGiven(): Promise<Compiled | undefined> {
    const { path, paths, fetch } = this.request;
    if (path !== undefined) return this.attempt(path, fetchBinary(path, fetch));
    if (isLocation(paths)) this.prefix = hrefOf(paths);
    return this.fetchBest((file) => this.locateIn(paths!, file), fetch);
  }

  private async fallBack(): Promise<Compiled | undefined> {
    const { onFallback } = this.request;
    if (!onFallback) return undefined;
    const failures = [...this.failures];
    this.prefix = undefined;
    this.reasons.clear();
    const compiled = await this.findOwn();
    if (compiled) onFallback(failures.join('\n  '));
    return compiled;
  }

  private async findOwn(fetch?: Fetch): Promise<Compiled | undefined> {
    return (await this.takeEmbedded()) ?? this.fetchBest(host.locate, fetch);
  }

  /** Few builds are embedded, so one with threads serves even where it can have only one. */
  private async takeEmbedded(): Promise<Compiled | undefined> {
    const embedded = this.request.embedded ?? host.embedded() ?? {};
    for (const build of this.candidates) {
      const binary = embedded[build];
      const needs = featuresOf(build).filter((feature) => feature !== 'threads');
      if (!binary || !this.canRun(build, needs)) continue;
      this.reasons.add('This binary came with the bundle.');
      return this.attempt(`the embedded ${build}`, compileEmbedded(binary));
    }
    return undefined;
  }

  private async fetchBest(
    locate: (file: string) => string | undefined | Promise<string>,
    fetch?: Fetch,
  ): Promise<Compiled | undefined> {
    for (const build of this.candidates) {
      if (!this.canRun(build) || !this.isBuilt(build)) continue;
      const location = await locate(fileOf(build));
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
      this.failures.add(`Could not use ${what}: ${messageOf(error)}.`);
      return undefined;
    }
  }

  /** Reserves a threaded build's memory too, so that a refusal costs no download. */
  private canRun(build: BuildName, features = featuresOf(build)): boolean {
    const obstacles = features.flatMap(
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

  private isBuilt(build: BuildName): boolean {
    if (!built.includes(build)) this.reasons.add(`${fileOf(build)} has not been built.`);
    return built.includes(build);
  }

  private locateIn(paths: Paths, file: string): string | undefined {
    if (isLocation(paths)) return hrefOf(paths) + file;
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
      dispose() {
        stopThreads(wasm);
        promptCollection(wasm.HEAPU8.length);
      },
    };
  }

  private failure(): Error {
    const causes = this.failures.size > 0 ? [...this.failures, CURE] : [...this.reasons];
    return new Error(['tfjs-wasm-kernels could not load its module.', ...causes].join('\n  '));
  }
}

export async function loadInstance(request: Request): Promise<Instance> {
  requireWebAssembly();
  return new Loader(request).load();
}
