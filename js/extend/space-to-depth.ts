import * as tf from '@tensorflow/tfjs-core';

/** The inverse of DepthToSpace. */
export function spaceToDepth(
  image: tf.Tensor,
  { blockSize, dataFormat }: tf.DepthToSpaceAttrs,
): tf.Tensor {
  const channelsFirst = dataFormat === 'NCHW';
  const [batch, height, width, channels] = (channelsFirst ? [0, 2, 3, 1] : [0, 1, 2, 3]).map(
    (axis) => image.shape[axis],
  );
  if (
    image.rank !== 4 ||
    !(blockSize >= 1) ||
    height % blockSize !== 0 ||
    width % blockSize !== 0
  ) {
    throw new Error(
      `SpaceToDepth: [${image.shape.join(', ')}] is no batch of ${dataFormat} images that blocks ` +
        `of ${blockSize} divide`,
    );
  }
  const [rows, columns, depth] = [height / blockSize, width / blockSize, channels * blockSize ** 2];
  if (channelsFirst) {
    const blocks = tf.reshape(image, [batch, channels, rows, blockSize, columns, blockSize]);
    return tf.reshape(tf.transpose(blocks, [0, 3, 5, 1, 2, 4]), [batch, depth, rows, columns]);
  }
  const blocks = tf.reshape(image, [batch * rows, blockSize, columns, blockSize * channels]);
  return tf.reshape(tf.transpose(blocks, [0, 2, 1, 3]), [batch, rows, columns, depth]);
}
