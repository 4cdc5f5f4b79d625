/** Runs a compiled binary under Emscripten's glue. */
import { glue } from 'bundled:artifacts';
import type { RawModule } from './emscripten.js';

const VIEWS = {
  HEAP8: Int8Array,
  HEAPU8: Uint8Array,
  HEAP32: Int32Array,
  HEAPU32: Uint32Array,
  HEAPF32: Float32Array,
  HEAPF64: Float64Array,
};

/** Getters, so that a view taken after the heap has grown covers all of it. */
function defineViews(wasm: RawModule): void {
  for (const [name, View] of Object.entries(VIEWS)) {
    let view: ArrayBufferView | undefined;
    const get = (): ArrayBufferView => {
      const buffer = wasm.wasmMemory.buffer as ArrayBuffer;
      return view?.buffer === buffer ? view : (view = new View(buffer));
    };
    Object.defineProperty(wasm, name, { get, enumerable: true });
  }
}

/** As Emscripten would, so that `cwrap` finds them. */
function nameExports(wasm: RawModule, { exports }: WebAssembly.Instance): void {
  for (const [name, exported] of Object.entries(exports)) {
    if (typeof exported === 'function') Object.assign(wasm, { [`_${name}`]: exported });
  }
}

/** A size of 2^32 or more would wrap round, and get a small block. */
function guardMalloc(wasm: RawModule): void {
  const malloc = wasm._malloc;
  wasm._malloc = (bytes) => (bytes >= 0 && bytes < 2 ** 32 ? malloc(bytes) >>> 0 : 0);
}

/** `sharedMemory` is given for a threaded build, and only for one. */
export async function instantiate(
  module: WebAssembly.Module,
  sharedMemory?: WebAssembly.Memory,
): Promise<RawModule> {
  const factory = sharedMemory ? glue.threaded() : glue.plain();
  let instance: WebAssembly.Instance;
  const wasm = await new Promise<RawModule>((resolve, reject) => {
    factory({
      wasmMemory: sharedMemory,
      instantiateWasm(imports, receive) {
        WebAssembly.instantiate(module, imports)
          .then((made) => receive((instance = made), module))
          .catch(reject);
      },
    }).then(resolve, reject);
  });
  nameExports(wasm, instance!);
  defineViews(wasm);
  guardMalloc(wasm);
  return wasm;
}
