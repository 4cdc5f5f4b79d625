/** The flag WASM_WINOGRAD, by which users turn Winograd's algorithm off for convolutions. */
import { engine, env } from '@tensorflow/tfjs-core';
import type { EmscriptenModule } from '../module/emscripten.js';

const FLAG = 'WASM_WINOGRAD';

/** The modules that have been told not to use it. */
const forbidden = new WeakSet<EmscriptenModule>();

/** Convolutions and replays call this too, since `setFlags` and `reset` change flags without a word. */
export function followWinogradFlag(wasm: EmscriptenModule): void {
  const allowed = env().getBool(FLAG);
  if (forbidden.has(wasm) === !allowed) return;
  wasm._allow_winograd(allowed ? 1 : 0);
  forbidden[allowed ? 'delete' : 'add'](wasm);
}

export function registerWinogradFlag(): void {
  // A caller of `backend.wasm` goes through neither, so the module must hear of a change at once.
  const tellModule = (): void => {
    const { wasm } = (engine().registry.wasm ?? {}) as { wasm?: Partial<EmscriptenModule> };
    if (wasm?._allow_winograd) followWinogradFlag(wasm as EmscriptenModule);
  };
  env().registerFlag(FLAG, () => true, tellModule);
}
