// Takes the place of runner/platform.cjs and fixtures/model-files.cjs in a page.

export const loadOurs = () => import('tfjs-wasm-kernels');
export const loadIncumbent = () => import('../../fixtures/incumbent.mjs');

/** Each loads a peer from where `--install-peers` put it, which the host serves as /peers. */
export const peers = {
  async litert({ threads }) {
    const folder = '/peers/@litertjs/core';
    const { loadAndCompile, loadLiteRt, Tensor } = await import(
      /* @vite-ignore */ `${folder}/dist/index.js`
    );
    await loadLiteRt(`${folder}/wasm/`, { threads: threads > 1 });
    const options = { accelerator: 'wasm', cpuOptions: { numThreads: threads } };
    const compile = (path) => loadAndCompile(`/peers/${path}`, options);
    return { library: { compile, Tensor }, info: { threads } };
  },
};

export async function readModel(path) {
  const part = (name) => fetch(`/models?${new URLSearchParams({ path, part: name })}`);
  return {
    json: await (await part('json')).json(),
    weightData: await (await part('weights')).arrayBuffer(),
  };
}
