// Takes the place of runner/platform.cjs and model-files.cjs in a page.

export const loadOurs = () => import('tfjs-wasm-kernels');
export const loadIncumbent = () => import('./incumbent.mjs');

export const peers = {};

export async function readModel(path) {
  const part = (name) => fetch(`/models?${new URLSearchParams({ path, part: name })}`);
  return {
    json: await (await part('json')).json(),
    weightData: await (await part('weights')).arrayBuffer(),
  };
}
