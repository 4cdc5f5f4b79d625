/**
 * Before version 8, Vite's dev server copies a dependency's JavaScript into a cache, and leaves its
 * other files behind. The server can still say where they are.
 */
import { workerFile } from 'bundled:urls';

/** The second is the name under which users install the package for libraries that import it. */
const PACKAGE_NAMES = ['tfjs-wasm-kernels', '@tensorflow/tfjs-backend-wasm'];

/** Such as /base/node_modules/.vite/deps/file. The server's own routes are under the base. */
const IN_CACHE = /^(.*?)\/(?:@fs|node_modules|\.[^/]+)\/.*vite.*\/deps\/[^/]+$/;

export const isInViteCache = (url: string): boolean => IN_CACHE.test(url);

/** The real place of `file`, whose `url` is in the cache; or that URL, if Vite knows of none. */
export async function askVite(file: string, url: string): Promise<string> {
  const [, base] = IN_CACHE.exec(url)!;
  for (const name of PACKAGE_NAMES) {
    // The module that Vite writes for an import of our worker has that file's URL in it.
    // Vite 5 takes its name to match `*.wasm`, so package.json exports it by a longer pattern too.
    const answer = await fetch(`${base}/@id/${name}/dist/${workerFile}?worker`);
    const [, worker] = /"([^"?]*)\?[^"]*worker_file/.exec(await answer.text()) ?? [];
    // Vite 7 takes a name that it cannot resolve for a path.
    if (worker && !worker.includes(`/@fs/${name}/`))
      return new URL(file, new URL(worker, url)).href;
  }
  return url;
}
