// TFLite models, as rows like those of onnx.cjs.
const { MEDIAPIPE_MODELS } = require('../fixtures/mediapipe.cjs');

const mediapipe = Object.fromEntries(
  Object.entries(MEDIAPIPE_MODELS).map(([name, peer]) => [
    name,
    { file: { peer }, drive: ['madeUp'] },
  ]),
);

module.exports = { mediapipe };
