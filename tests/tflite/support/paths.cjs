// The tuned paths that a model takes, and the heap that it holds.
const { load } = require('../../onnx/support/models.cjs');

/** No public interface tells either, so the instance is caught as it starts. */
async function loadWatched(file) {
  const { instantiate } = WebAssembly;
  let exports, memory;
  WebAssembly.instantiate = async (module, imports) => {
    const instance = await instantiate(module, imports);
    ({ exports } = instance);
    const all = [exports, ...Object.values(imports)].flatMap(Object.values);
    memory = all.find((each) => each instanceof WebAssembly.Memory);
    return instance;
  };
  const model = await load(file).finally(() => (WebAssembly.instantiate = instantiate));
  function pathsTaken() {
    const [heap, names] = [Buffer.from(memory.buffer), []];
    for (let at; (at = exports.internal_take_path()) && heap[at];)
      names.push(heap.toString('utf8', at, heap.indexOf(0, at)));
    return names;
  }
  return { model, pathsTaken, bytesInUse: exports.memory_in_use };
}

/** Resolves to what `use({ model, pathsTaken, bytesInUse })` gives. */
async function watching(file, use) {
  const watched = await loadWatched(file);
  try {
    return await use(watched);
  } finally {
    watched.model.dispose();
  }
}

module.exports = { watching };
