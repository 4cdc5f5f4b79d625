// Work that other WebAssembly libraries share with us. `makeForRival(tf, library)` returns the
// same computation on the same values as `make(tf)`, in the library's own layout.
const { human, image, loadModel } = require('../fixtures/models.cjs');

/** Each peer, then what it runs. They are no dependencies of ours: `--install-peers` fetches them. */
const PEER_PACKAGES = {
  opencv: { '@techstark/opencv-js': '5.0.0-release.1' },
  litert: {
    '@litertjs/core': '2.5.3',
    '@mediapipe/face_detection': '0.4.1657300184',
    '@mediapipe/hands': '0.4.1675469240',
    '@mediapipe/pose': '0.5.1675469404',
    '@mediapipe/selfie_segmentation': '0.1.1675465747',
  },
};

/**
 * A network's outputs, to be compared after the timing. The formats order them differently, so those
 * of one size are put together and sorted.
 */
function comparable(outputs, convert = (all) => all) {
  function group(rank) {
    const all = convert(outputs.map((values) => Array.from(values)));
    const size = [...new Set(all.map(({ length }) => length))].sort((a, b) => a - b)[rank];
    return Float32Array.from(all.filter(({ length }) => length === size).flat()).sort();
  }
  return outputs.map((_, rank) => ({ dataSync: () => group(rank) }));
}

// Some TensorFlow.js graphs end with steps that the .tflite files leave to their callers.
const joined = (outputs) => [outputs.flat()];
const sigmoidOfMaps = (outputs) =>
  outputs.map((values) =>
    values.length > 1000 ? values.map((x) => 1 / (1 + Math.exp(-x))) : values,
  );

/** Where there is no person, a mask is far out in a sigmoid's tail, which magnifies rounding. */
const fourthRoots = (outputs) => outputs.map((values) => values.map((x) => x ** 0.25));

/**
 * A network that ships in both formats. Each call uploads its input and reads every output. `ours`
 * and `theirs` convert the outputs for the comparison.
 */
const network = (name, tflite, size, { low = 0, ours, theirs } = {}) => ({
  path: human(name),
  async make(tf) {
    const model = await loadModel(tf, this.path);
    const input = image(size, low, 1)(tf);
    const pixels = input.dataSync();
    return () => {
      const x = tf.tensor(pixels, input.shape);
      const outputs = [model.execute(x)].flat();
      const values = outputs.map((output) => output.dataSync());
      tf.dispose([x, outputs]);
      return comparable(values, ours);
    };
  },
  async makeForRival(tf, { compile, Tensor }) {
    const model = await compile(`@mediapipe/${tflite}.tflite`);
    const input = image(size, low, 1)(tf);
    const pixels = input.dataSync();
    return async () => {
      const x = new Tensor(pixels, input.shape);
      const outputs = await model.run([x]);
      const values = outputs.map((output) => output.toTypedArray());
      for (const tensor of [x, ...outputs]) tensor.delete();
      return comparable(values, theirs);
    };
  },
});

const hand = (kind) => network(`handlandmark-${kind}`, `hands/hand_landmark_${kind}`, 224);
const pose = (kind) =>
  network(`blazepose-${kind}`, `pose/pose_landmark_${kind}`, 256, { theirs: sigmoidOfMaps });

const litert = {
  facedetect_short: network(
    'facemesh-detection-short',
    'face_detection/face_detection_short_range',
    128,
    { low: -1, theirs: joined },
  ),
  handlandmark_lite: hand('lite'),
  handlandmark_full: hand('full'),
  blazepose_lite: pose('lite'),
  blazepose_full: pose('full'),
  blazepose_heavy: pose('heavy'),
  selfie: network('selfie', 'selfie_segmentation/selfie_segmentation', 256, {
    ours: fourthRoots,
    theirs: fourthRoots,
  }),
};

module.exports = { PEER_PACKAGES, litert };
