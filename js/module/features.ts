/** Finds out which of WebAssembly's extensions the host has. */
import { host } from 'bundled:host';
import type { Feature } from './builds.js';

export const hasWebAssembly = (): boolean => typeof WebAssembly === 'object' && !!WebAssembly;

const ZERO_VECTOR = [0x41, 0x00, 0xfd, 0x11]; // i32.const 0, i32x4.splat
const RELAXED_MIN = [0xfd, 0x8d, 0x02]; // f32x4.relaxed_min

/** Whether the host accepts a module with one function, which computes a value and drops it. */
function accepts(instructions: number[]): boolean {
  const sized = (bytes: number[]): number[] => [bytes.length, ...bytes];
  const header = [0x00, 0x61, 0x73, 0x6d, 1, 0, 0, 0];
  const types = [1, ...sized([1, 0x60, 0, 0])];
  const functions = [3, ...sized([1, 0])];
  const code = [10, ...sized([1, ...sized([0, ...instructions, 0x1a, 0x0b])])];
  return WebAssembly.validate(new Uint8Array([...header, ...types, ...functions, ...code]));
}

/** Why the host cannot use `feature`, or undefined if it can. */
export function obstacleTo(feature: Feature): string | undefined {
  if (!hasWebAssembly()) return 'This host has no WebAssembly.';
  switch (feature) {
    case 'simd':
      return accepts(ZERO_VECTOR) ? undefined : 'This host has no WebAssembly SIMD.';
    case 'relaxed_simd':
      return accepts([...ZERO_VECTOR, ...ZERO_VECTOR, ...RELAXED_MIN])
        ? undefined
        : 'This host has no relaxed SIMD.';
    case 'threads':
      return host.threadsObstacle();
  }
}
