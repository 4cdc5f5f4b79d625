/** Fetches and compiles a .wasm file, and makes sure that it is one of ours. */
import { version } from 'bundled:artifacts';
import { host } from 'bundled:host';
import type { BuildName } from './builds.js';
import { FETCH_OPTIONS } from './hosts/host.js';
import type { Binary, Bytes, Fetch } from './options.js';

/** The custom section that scripts/lib/binaries.mjs appends. */
const LABEL = 'tfjs-wasm-kernels';

export interface Compiled {
  module: WebAssembly.Module;
  build: BuildName;
}

export const messageOf = (error: unknown): string => (error as Error)?.message ?? String(error);

/** Errors from here on say what is wrong with "it"; the caller names it. */
function identify(module: WebAssembly.Module): Compiled {
  const [section] = WebAssembly.Module.customSections(module, LABEL);
  if (!section) {
    throw new Error("it is another package's binary, such as @tensorflow/tfjs-backend-wasm's");
  }
  const label = JSON.parse(String.fromCharCode(...new Uint8Array(section)));
  if (label.version !== version) {
    throw new Error(`it is from version ${label.version}, but this is version ${version}`);
  }
  return { module, build: label.build };
}

async function compileBytes(source: Bytes): Promise<Compiled> {
  const bytes = ArrayBuffer.isView(source)
    ? new Uint8Array(source.buffer, source.byteOffset, source.byteLength)
    : new Uint8Array(source);
  const start = String.fromCharCode(...bytes.subarray(0, 256));
  if (!start.startsWith('\0asm')) {
    const isPage = /^(\xef\xbb\xbf)?\s*</.test(start);
    throw new Error(`it is ${isPage ? 'an HTML page, ' : ''}not a WebAssembly binary`);
  }
  return identify(await WebAssembly.compile(bytes as BufferSource));
}

/** Goes by its tag, because `instanceof` fails for a module from another realm. */
const isModule = (binary: Binary): boolean =>
  Object.prototype.toString.call(binary) === '[object WebAssembly.Module]';

export async function compileBinary(binary: Binary): Promise<Compiled> {
  return isModule(binary) ? identify(binary) : compileBytes(binary as Bytes);
}

export async function compileEmbedded(binary: string | WebAssembly.Module): Promise<Compiled> {
  if (typeof binary !== 'string') return identify(binary);
  const text = atob(binary);
  const gzipped = new Uint8Array(text.length).map((_, i) => text.charCodeAt(i));
  const bytes = new Blob([gzipped]).stream().pipeThrough(new DecompressionStream('gzip'));
  return compileBytes(await new Response(bytes).arrayBuffer());
}

export async function fetchBinary(location: string, fetch?: Fetch): Promise<Compiled> {
  const read = () => (fetch ? fetch(location, FETCH_OPTIONS) : host.read(location));
  const source = await read();
  if (!('arrayBuffer' in source)) return compileBytes(source);
  if (!source.ok) throw new Error(`the server answered with status ${source.status}`);
  // Streaming compiles during the download, and lets browsers cache the code. It refuses a wrong
  // MIME type, and a response that is no genuine Response, before it reads any of the body.
  const response = source as Response;
  let module: WebAssembly.Module;
  try {
    module = await WebAssembly.compileStreaming(response);
  } catch {
    // A body that was read is no valid binary, and only its bytes can tell what it is instead.
    const unread = response.bodyUsed ? ((await read()) as Response) : response;
    return compileBytes(await unread.arrayBuffer());
  }
  return identify(module);
}
