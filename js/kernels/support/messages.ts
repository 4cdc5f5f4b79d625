/**
 * Runs `call`, and takes the names of kernel and argument off any error that it throws: tfjs-core's specs compare
 * those of the sparse and ragged kernels word for word.
 */
export function withBareErrors(call: () => void): void {
  try {
    call();
  } catch (error) {
    if (error instanceof Error) error.message = error.message.replace(/^\w+: (\w+_id: )?/, '');
    throw error;
  }
}
