// Computes off the page's thread, in the way that the worker is named after.
import * as tf from '@tensorflow/tfjs-core';
import { timeEffect } from '../timing.mjs';
import { loadTask } from './tasks.mjs';

const isCompiled = self.name === 'compiled';
/** A compiled function is recorded twice before it is replayed. */
const WARM_UP_RUNS = isCompiled ? 3 : 1;

async function start() {
  const backend = await (self.name === 'incumbent'
    ? import('../../fixtures/incumbent.mjs')
    : import('tfjs-wasm-kernels'));
  if (!(await tf.setBackend('wasm'))) throw new Error('WebAssembly did not start.');
  return {
    info: backend.getBuildInfo?.() ?? { threads: backend.getThreadsCount() },
    compile: isCompiled ? backend.compile : (run) => run,
  };
}

const starting = start();
const tasks = {};

/** Gives the job's result or, if it has a `budgetMs`, its time. */
async function compute(job) {
  const { info, compile } = await starting;
  tasks[job.name] ??= await loadTask(job.name, compile);
  let reply;
  // Not returned through tidy, which would search every pixel for tensors.
  tf.tidy(() => {
    const { run, present } = tasks[job.name](job);
    reply = job.budgetMs ? { info, ms: timeWarm(run, job.budgetMs) } : present(run());
  });
  return reply;
}

function timeWarm(run, budgetMs) {
  for (let i = 0; i < WARM_UP_RUNS; i++) tf.tidy(() => void run());
  return timeEffect(run, budgetMs);
}

self.onmessage = ({ data }) =>
  compute(data).then(
    (reply) => self.postMessage(reply),
    (error) => self.postMessage({ error: error.message }),
  );
