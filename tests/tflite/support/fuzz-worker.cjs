// Tries changed files, and tells of each before it starts, so that a hang or a crash has a name.
const { parentPort, workerData } = require('node:worker_threads');
const { isOurs } = require('../../onnx/support/errors.cjs');
const { withModel } = require('../../onnx/support/models.cjs');
const { seeded } = require('../../onnx/support/plain.cjs');

const { originals, build, first, count } = workerData;
globalThis.TEST_BUILD = build;

const EDGES = [0, 1, 2, 3, -1, -2, 7, 33, 127, 255, 1000, 2 ** 31 - 1, -(2 ** 31), 0x7fc00000];

/** Offsets, counts, indices, sizes and most options are small words, so those change most often. */
function changed(original, { below, pick }) {
  const file = original.slice();
  const words = new Int32Array(file.buffer, 0, file.length >> 2);
  const small = [...words.keys()].filter((i) => i !== 1 && Math.abs(words[i]) < 1000);
  const tiny = small.filter((i) => Math.abs(words[i]) < 13);
  const changes = [
    () => (words[pick(tiny)] = pick(EDGES)),
    () => (words[pick(tiny)] += pick([-1, 1])),
    () => (words[pick(small)] += pick([-8, -4, 4, 8])),
    () => (words[pick(small)] = words[pick(small)]),
    () => (file[8 + below(file.length - 8)] = pick([0, below(20), below(256)])),
  ];
  for (let left = 1 + below(2); left > 0; left--) pick(changes)();
  return file;
}

/** A feed takes the shape that its input now has. The second run replays. */
function runTwice({ inputs, run }, feeds) {
  const feedFor = ({ name, shape }, i) => {
    const isFixed = shape?.every((size) => size !== '');
    return [name, { ...feeds[i], ...(isFixed && { shape }) }];
  };
  for (let i = 0; i < 2; i++) run(Object.fromEntries(inputs.map(feedFor)));
}

(async () => {
  for (let seed = first; seed < first + count; seed++) {
    const random = seeded(seed);
    const { name, file, feeds } = random.pick(originals);
    parentPort.postMessage({ starting: `seed ${seed}, ${name}` });
    const result = await withModel(changed(file, random), (model) => runTwice(model, feeds)).then(
      () => ({ outcome: 'ran' }),
      (error) =>
        isOurs(error) ? { outcome: 'refused' } : { outcome: 'failed', fault: error.stack },
    );
    parentPort.postMessage(result);
  }
})();
