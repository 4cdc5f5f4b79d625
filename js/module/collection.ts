const LARGEST_DECOY = 2 ** 30;

/**
 * Only the garbage collector can free a heap, and V8 does not count a shared one when it decides
 * whether to run. It does count an ArrayBuffer, which takes no real memory while it is not written.
 */
export function promptCollection(heapBytes: number): void {
  // Later, when the caller no longer refers to the heap.
  setTimeout(() => {
    try {
      new ArrayBuffer(Math.min(heapBytes, LARGEST_DECOY));
    } catch {
      // An engine collects before it refuses.
    }
  });
}
