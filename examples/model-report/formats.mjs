// The formats of model files, by how their names end.
export const [ONNX, TFLITE, TFJS] = ['ONNX', 'TFLite', 'TensorFlow.js'];

const ENDINGS = { '.onnx': ONNX, '.tflite': TFLITE, '.json': TFJS };

/** Undefined if the name is not a model's. */
export const formatOf = (name) =>
  Object.entries(ENDINGS).find(([ending]) => name.toLowerCase().endsWith(ending))?.[1];
