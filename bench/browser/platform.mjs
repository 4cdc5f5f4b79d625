// Takes the place of runner/platform.cjs and fixtures/model-files.cjs in a page.

export const loadOurs = () => import('tfjs-wasm-kernels');
export const loadIncumbent = () => import('../../fixtures/incumbent.mjs');
export const loadModuleDoor = () => import('tfjs-wasm-kernels/module');
export const loadModelDoor = () => import('tfjs-wasm-kernels/model');

/** From where `--install-peers` put it, which the host serves as /peers. */
export async function loadLitert(threads) {
  const folder = '/peers/@litertjs/core';
  const { loadAndCompile, loadLiteRt, Tensor } = await import(
    /* @vite-ignore */ `${folder}/dist/index.js`
  );
  await loadLiteRt(`${folder}/wasm/`, { threads: threads > 1 });
  const options = { accelerator: 'wasm', cpuOptions: { numThreads: threads } };
  return { compile: (source) => loadAndCompile(source, options), Tensor };
}

// The peers of the tf.js backend run in Node alone.
export const peers = {};

// A page sees neither its process's memory nor its use of the processor.
export const peakBytes = () => undefined;
export const becomeIdle = () => undefined;

export const readBytes = async (url) => new Uint8Array(await (await fetch(url)).arrayBuffer());

export async function readModel(path) {
  const part = (name) => fetch(`/models?${new URLSearchParams({ path, part: name })}`);
  return {
    json: await (await part('json')).json(),
    weightData: await (await part('weights')).arrayBuffer(),
  };
}
