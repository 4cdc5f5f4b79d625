/**
 * Runs `call`, and takes the kernel's name off any error that it throws: tfjs-core's specs compare
 * those of the sparse and ragged kernels word for word.
 */
export function withBareErrors(call: () => void): void {
  try {
    call();
  } catch (error) {
    if (error instanceof Error) error.message = error.message.replace(/^\w+: /, '');
    throw error;
  }
}
