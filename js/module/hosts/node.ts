import { existsSync, readFileSync, realpathSync, statSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { dirname, join, sep } from 'node:path';
import { fileURLToPath } from 'node:url';
import { Worker } from 'node:worker_threads';
import { built, workerSource } from 'bundled:artifacts';
import { requireEmbedded } from 'bundled:embedded';
import { fileOf } from '../builds.js';
import { cpuQuota } from './cpu-quota.js';
import { FETCH_OPTIONS, type Host, urlBeside, type WorkerLike } from './host.js';

/** Gives a worker's own global object what the glue expects of a Web Worker's. */
const WEB_WORKER_SCOPE = `
  const { parentPort } = require('node:worker_threads');
  Object.assign(globalThis, {
    self: globalThis,
    name: 'em-pthread',
    WorkerGlobalScope: Object,
    postMessage: (message) => parentPort.postMessage(message),
  });
  parentPort.on('message', (data) => self.onmessage({ data }));
`;

function startWorker(): WorkerLike {
  // The process's own options (--input-type, --require, loaders) would break or slow a worker.
  const thread = new Worker(WEB_WORKER_SCOPE + workerSource, { eval: true, execArgv: [], env: {} });
  const worker: WorkerLike = {
    postMessage: (message) => thread.postMessage(message),
    terminate: () => void thread.terminate(),
  };
  thread.on('message', (data) => worker.onmessage?.({ data } as never));
  thread.on('error', (error) => worker.onerror?.(error as unknown as ErrorEvent));
  // After the listeners, since adding one would keep the process alive again.
  thread.unref();
  return worker;
}

/** A server bundle that is an ES module has no `__dirname`. */
const locate = (file: string): string => join(typeof __dirname === 'string' ? __dirname : '', file);

const isRemote = (location: string): boolean => /^(https?|data|blob):/i.test(location);

const pathOf = (location: string): string =>
  /^file:/i.test(location) ? fileURLToPath(location) : location;

export const host: Host = {
  // Deno counts the quota itself, and would ask the user for leave to read it.
  cores: () => Math.min(availableParallelism(), process.versions.deno ? Infinity : cpuQuota()),

  threadsObstacle: () =>
    typeof SharedArrayBuffer === 'undefined' ? 'This host has no SharedArrayBuffer.' : undefined,

  // Node reports a worker that fails, so one that is silent is only slow.
  workerPatienceMs: 60_000,

  workerStarters: () => [startWorker],

  locate,

  embedded: () =>
    built.some((build) => existsSync(locate(fileOf(build)))) ? undefined : requireEmbedded(),

  async read(location, options = FETCH_OPTIONS) {
    return isRemote(location) ? fetch(location, options) : readFileSync(pathOf(location));
  },

  beside(location, parts) {
    if (isRemote(location)) return urlBeside(location, parts);
    const model = pathOf(location);
    const path = join(dirname(model), ...parts);
    if (!existsSync(path)) return path;
    const target = realpathSync(path);
    const isInside = target.startsWith(join(realpathSync(dirname(model)), sep));
    // A cache such as Hugging Face's has links to a model's files, which lie side by side elsewhere.
    if (!isInside && dirname(target) !== dirname(realpathSync(model)))
      throw new Error(`${path} is a link to a file outside the model's folder`);
    // A pipe or a device might never end.
    if (!statSync(target).isFile()) throw new Error(`${path} is no regular file`);
    return target;
  },
};
