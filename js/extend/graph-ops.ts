/** The convolutions of converted graphs, with all the attributes that TensorFlow gives them. */
import * as tf from '@tensorflow/tfjs-core';
import {
  type Attrs,
  convolve,
  convolveTransposed,
  DENSE,
  DEPTHWISE,
  type Family,
  requireSupport,
  runKernel,
} from './convolutions.js';

/** What tfjs-converter passes to a registered op. */
export interface GraphNode {
  inputs: tf.Tensor[];
  attrs: Record<string, unknown>;
}

export type GraphOp = (node: GraphNode) => tf.Tensor;

/** TensorFlow's attributes. The converter has put their strings in lower case. */
interface NodeAttrs {
  strides: number[];
  padding: string;
  dilations?: number[];
  explicit_paddings?: number[];
  data_format?: string;
  fused_ops?: string[];
  leakyrelu_alpha?: number;
}

function kernelAttrs(node: GraphNode): Attrs {
  const { strides, padding, dilations, explicit_paddings, data_format } =
    node.attrs as unknown as NodeAttrs;
  const channelsFirst = data_format === 'nchw';
  const spatial = (perAxis: number[]): number[] =>
    channelsFirst ? perAxis.slice(2) : perAxis.slice(1, -1);
  return {
    strides: spatial(strides),
    dilations: dilations?.length ? spatial(dilations) : 1,
    pad:
      padding === 'explicit'
        ? strides.map((_, axis) => explicit_paddings!.slice(2 * axis, 2 * axis + 2))
        : padding,
    dataFormat: channelsFirst ? 'NCHW' : 'NHWC',
  };
}

/** Like tfjs-core's ops, takes a single image for a batch of one. */
function batched(image: tf.Tensor, op: (batch: tf.Tensor) => tf.Tensor): tf.Tensor {
  if (image.rank !== 3) return op(image);
  return tf.tidy(() => tf.squeeze(op(tf.expandDims(image)), [0]));
}

const plain =
  (family: Family): GraphOp =>
  (node) =>
    batched(node.inputs[0], (x) => convolve(family, x, node.inputs[1], kernelAttrs(node)));

const transposed =
  (family: Family): GraphOp =>
  (node) => {
    const [sizes, filter, images] = node.inputs;
    const shape = Array.from(sizes.dataSync());
    if (images.rank === 3) shape.unshift(1);
    return batched(images, (dy) =>
      convolveTransposed(family, dy, filter, shape, kernelAttrs(node)),
    );
  };

/** `FusedConv2D` and its depthwise twin compute these. */
function fusedOperands({ inputs, attrs }: GraphNode): {
  bias?: tf.Tensor;
  slopes?: tf.Tensor;
  activation: tf.fused.Activation;
} {
  const [first, activation = 'linear'] = (attrs as unknown as NodeAttrs).fused_ops ?? [];
  if (first === 'fusedbatchnorm')
    throw new Error('A convolution cannot be fused with a batch norm');
  const hasBias = first === 'biasadd';
  return {
    bias: hasBias ? inputs[2] : undefined,
    slopes: activation === 'prelu' ? inputs[hasBias ? 3 : 2] : undefined,
    activation: activation as tf.fused.Activation,
  };
}

const fused =
  (family: Family, kernel: string): GraphOp =>
  (node) =>
    batched(node.inputs[0], (x) => {
      const filter = node.inputs[1];
      const attrs = kernelAttrs(node);
      const { bias, slopes, activation } = fusedOperands(node);
      const { leakyrelu_alpha: leakyreluAlpha = 0.2 } = node.attrs as unknown as NodeAttrs;
      const channelsFirst = attrs.dataFormat === 'NCHW';

      // The fused kernels have no gradient, and the depthwise one takes a vector to run along the
      // last axis.
      if (tf.engine().state.gradientDepth > 0 || (channelsFirst && family === DEPTHWISE)) {
        const byChannel = (operand?: tf.Tensor): tf.Tensor | undefined =>
          channelsFirst && operand?.rank === 1 ? tf.reshape(operand, [-1, 1, 1]) : operand;
        return tf.tidy(() => {
          const product = convolve(family, x, filter, attrs);
          const sum = bias ? tf.add(product, byChannel(bias)!) : product;
          return tf.backend_util.applyActivation(
            sum,
            activation,
            byChannel(slopes),
            leakyreluAlpha,
          );
        });
      }
      requireSupport(family, family.forward, x.shape, filter.shape, attrs);
      const inputs = { x, filter, bias, preluActivationWeights: slopes };
      return runKernel(kernel, inputs, { ...attrs, activation, leakyreluAlpha });
    });

export const GRAPH_OPS: Record<string, GraphOp> = {
  Conv2D: plain(DENSE),
  _FusedConv2D: fused(DENSE, tf.FusedConv2D),
  Conv2DBackpropInput: transposed(DENSE),
  DepthwiseConv2d: plain(DEPTHWISE),
  DepthwiseConv2dNative: plain(DEPTHWISE),
  FusedDepthwiseConv2dNative: fused(DEPTHWISE, tf.FusedDepthwiseConv2D),
  DepthwiseConv2dNativeBackpropInput: transposed(DEPTHWISE),
};
