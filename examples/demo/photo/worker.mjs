// Computes off the page's thread, on one of the backends.
import * as tf from '@tensorflow/tfjs-core';
import { RUNS_TO_COMPILE, timeRuns } from '../../timing.mjs';
import { downloaded } from '../download.mjs';
import { startIncumbent } from '../incumbent.mjs';
import { expose } from '../remote.mjs';
import { loadTask } from './tasks.mjs';

const tasks = {};
let compile = (run) => run;
let warmUps = 1;

async function start(id, threads) {
  if (id === 'incumbent') return startIncumbent(threads);
  const backend = await downloaded(import('tfjs-wasm-kernels'), 'Its script');
  if (!(await tf.setBackend('wasm'))) throw new Error('Its WebAssembly did not load.');
  if (id === 'compiled') [compile, warmUps] = [backend.compile, RUNS_TO_COMPILE];
  return backend.getBuildInfo();
}

async function load(name) {
  tasks[name] ??= loadTask(name, compile).catch((error) => {
    delete tasks[name]; // The next try downloads afresh.
    throw error;
  });
  await tasks[name];
}

/** Resolves to what `use` makes of the job's `{run, present}`. */
async function withJob(job, use) {
  const { inputs, ...work } = (await tasks[job.name])(job);
  try {
    return await use(work);
  } finally {
    tf.dispose(inputs);
  }
}

const compute = (job) =>
  withJob(job, ({ run, present }) => {
    let reply;
    // Not returned through tidy, which would search every pixel for tensors.
    tf.tidy(() => void (reply = present(run())));
    return reply;
  });

const time = (job) =>
  withJob(job, ({ run }) =>
    timeRuns(() => tf.tidy(() => void run()), { budgetMs: job.budgetMs, warmUps }),
  );

expose({ start, load, compute, time });
