const LARGEST_DECOY = 2 ** 30;

/** In milliseconds: once the caller has let go of the heap, and once the workers surely have. */
const DELAYS = [0, 500, 2000];

/**
 * Only the garbage collector can free a heap, and V8 does not count a shared one when it decides
 * whether to run. It does count an ArrayBuffer, which takes no real memory while it is not written.
 */
export function promptCollection(heapBytes: number): void {
  const allocateDecoy = (): void => {
    try {
      new ArrayBuffer(Math.min(heapBytes, LARGEST_DECOY));
    } catch {
      // An engine collects before it refuses.
    }
  };
  for (const delay of DELAYS) {
    // In Node, a timer would keep the process alive.
    (setTimeout(allocateDecoy, delay) as { unref?(): void }).unref?.();
  }
}
