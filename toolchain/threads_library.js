/* global addToLibrary */
// An Emscripten library, linked into the threaded builds.
addToLibrary({
  // By default each thread awaits its mailbox with Atomics.waitAsync. That promise never settles,
  // and keeps a disposed module's heap alive. Without it, mail goes by postMessage.
  _emscripten_thread_mailbox_await: (_thread) => {},
});
