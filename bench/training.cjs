// One step of gradient descent on a small convolutional network.
const BATCH = 32;
const CLASSES = 10;

function make(tf) {
  const weights = (shape) => tf.variable(tf.randomNormal(shape, 0, 0.05, 'float32', 1));
  const layers = [
    { filter: weights([3, 3, 1, 16]), bias: weights([16]) },
    { filter: weights([3, 3, 16, 32]), bias: weights([32]) },
  ];
  const dense = weights([7 * 7 * 32, CLASSES]);
  const images = tf.randomUniform([BATCH, 28, 28, 1], 0, 1, 'float32', 2);
  const labels = tf.oneHot(tf.randomUniformInt([BATCH], 0, CLASSES, 3), CLASSES);

  const convolve = (x, { filter, bias }) =>
    tf.maxPool(tf.relu(tf.add(tf.conv2d(x, filter, 1, 'same'), bias)), 2, 2, 'valid');
  function loss() {
    const features = tf.reshape(layers.reduce(convolve, images), [BATCH, -1]);
    return tf.losses.softmaxCrossEntropy(labels, tf.matMul(features, dense));
  }
  const optimizer = tf.train.sgd(0.01);
  return () => optimizer.minimize(loss, true);
}

module.exports = { training: { 'CNN training step, 32x28x28': { target: 150, make } } };
