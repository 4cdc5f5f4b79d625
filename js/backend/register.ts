/** Registers the backend 'wasm'. Nothing is loaded until tf.js starts it. */
import {
  engine,
  findBackendFactory,
  getKernel,
  getKernelsForBackend,
  type KernelConfig,
  registerBackend,
  registerKernel,
  removeBackend,
  unregisterKernel,
} from '@tensorflow/tfjs-core';
import type { BuildInfo } from '../module/builds.js';
import { loadInstance, type Request, requireWebAssembly } from '../module/load.js';
import { version } from '../module/version.js';
import { BackendWasm } from './backend.js';
import { featuresTurnedOff, registerFlags } from './flags.js';

const NAME = 'wasm';
const PRIORITY = 2;

export interface Settings {
  source: Pick<Request, 'binary' | 'fetch' | 'path' | 'paths'>;
  threads?: number;
  /** Of the backend that started last. */
  started?: BuildInfo;
}

/** Our factory carries its settings, so that a second copy of the package can share them. */
const SETTINGS = Symbol.for(`tfjs-wasm-kernels@${version}`);
type Factory = (() => unknown) & { [SETTINGS]?: Settings };

const earlier = findBackendFactory(NAME) as Factory | null;

export const settings: Settings = earlier?.[SETTINGS] ?? { source: {} };

const ourKernels: KernelConfig[] = [];

function warnOfRival(outcome: string): void {
  console.warn(
    `tfjs-wasm-kernels: another package or version has registered the backend '${NAME}', and ` +
      `${outcome}. Import only one, unless a library holds the other.`,
  );
}

/** Libraries set paths to the binaries of @tensorflow/tfjs-backend-wasm, out of the user's reach. */
function warnOfStalePath(failures: string): void {
  console.warn(
    'tfjs-wasm-kernels: the path given to setWasmPaths or setWasmPath leads to no binary of this ' +
      `package, so its own is used. Correct or remove that path.\n  ${failures}`,
  );
}

function unregisterKernels(): void {
  for (const { kernelName } of getKernelsForBackend(NAME)) unregisterKernel(kernelName, NAME);
}

/**
 * A rival that is imported after us gets no backend, but tf.js lets it overwrite our kernels with
 * wrappers for its own binary. Users overwrite a few on purpose; only a rival overwrites most.
 */
function reclaimKernels(): void {
  const lost = ourKernels.filter((ours) => getKernel(ours.kernelName, NAME) !== ours);
  if (2 * lost.length <= ourKernels.length) return;
  warnOfRival('is ignored');
  unregisterKernels();
  ourKernels.forEach(registerKernel);
}

async function start(): Promise<BackendWasm> {
  const wasRegistered = findBackendFactory(NAME) === factory;
  const request = { ...settings.source, threads: settings.threads, onFallback: warnOfStalePath };
  const backend = new BackendWasm(
    await loadInstance({ ...request, without: await featuresTurnedOff() }),
  );
  // tf.js forgets a backend that is removed while it starts, and would leave its workers running.
  if (wasRegistered && findBackendFactory(NAME) !== factory) {
    backend.dispose();
  } else {
    reclaimKernels();
    settings.started = backend.info;
  }
  return backend;
}

/** tf.js logs only an error's stack, which in Firefox and Safari lacks the message. */
function withMessageInStack(error: Error): never {
  if (error.stack?.includes(error.message) === false) {
    error.stack = `${error.message}\n${error.stack}`;
  }
  throw error;
}

let starting: Promise<BackendWasm> | undefined;

function factory(): Promise<BackendWasm> {
  try {
    requireWebAssembly();
  } catch (error) {
    // Thrown and not rejected, so that tf.js can go on to another backend within a synchronous op.
    withMessageInStack(error as Error);
  }
  // Of two overlapping starts tf.js keeps one and drops the other, so they share an instance.
  return (starting ??= start()
    .catch(withMessageInStack)
    .finally(() => (starting = undefined)));
}

/** Returns false if the name is taken. The kernels of two packages must never be mixed. */
function claimName(): boolean {
  if (!earlier) return true;
  if (earlier[SETTINGS]) return false;
  const isRunning = NAME in engine().registry;
  warnOfRival(isRunning ? 'stays, as it is already running' : 'is replaced');
  if (isRunning) return false;
  removeBackend(NAME);
  unregisterKernels();
  return true;
}

const ownsName = claimName();
if (ownsName) {
  registerFlags();
  registerBackend(NAME, Object.assign(factory, { [SETTINGS]: settings }), PRIORITY);
}

export function registerWasmKernel(
  kernelName: string,
  kernelFunc: KernelConfig['kernelFunc'],
): void {
  if (!ownsName) return;
  // `tf.removeBackend` leaves kernels behind, and tf.js would warn of each.
  if (getKernel(kernelName, NAME)) unregisterKernel(kernelName, NAME);
  const config = { kernelName, backendName: NAME, kernelFunc };
  ourKernels.push(config);
  registerKernel(config);
}
