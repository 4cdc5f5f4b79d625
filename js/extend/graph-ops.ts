/** Ops of converted graphs, with all the attributes that TensorFlow gives them. */
import * as tf from '@tensorflow/tfjs-core';
import {
  type Attrs,
  convolve,
  convolveTransposed,
  DENSE,
  DEPTHWISE,
  type Family,
  filterGradient,
  requireSupport,
  runKernel,
} from './convolutions.js';
import { spaceToDepth } from './space-to-depth.js';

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
  leakyrelu_alpha?: number;
  block_size: number;
}

/** The node as model.json has it, where a string is in base64 or is a list of bytes. */
interface WithSource {
  node: { rawAttrs: Record<string, { list?: { s?: (string | number[])[] } } | undefined> };
}

/** Not from `attrs`: the converter takes `{s: [...], i: []}` for an empty list of numbers. */
function stringsOf(node: GraphNode, attribute: string): string[] {
  const strings = (node as unknown as WithSource).node.rawAttrs[attribute]?.list?.s ?? [];
  return strings.map((each) =>
    (typeof each === 'string' ? atob(each) : String.fromCharCode(...each)).toLowerCase(),
  );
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

const gradientOfFilter =
  (family: Family): GraphOp =>
  (node) => {
    const [x, sizes, dy] = node.inputs;
    return filterGradient(family, x, dy, Array.from(sizes.dataSync()), kernelAttrs(node));
  };

const FUSED_ACTIVATIONS = ['linear', 'relu', 'relu6', 'prelu', 'leakyrelu', 'elu', 'sigmoid'];

/** `FusedConv2D` and its depthwise twin compute these. */
function fusedOperands(node: GraphNode): {
  bias?: tf.Tensor;
  slopes?: tf.Tensor;
  activation: tf.fused.Activation;
} {
  const ops = stringsOf(node, 'fused_ops').filter((op) => op !== 'noop');
  const hasBias = ops[0] === 'biasadd';
  const [activation = 'linear', ...others] = ops.slice(hasBias ? 1 : 0);
  if (!FUSED_ACTIVATIONS.includes(activation) || others.length > 0) {
    throw new Error(
      `A convolution cannot be fused with ${ops.join(', ')}: only with a bias, then one of ` +
        FUSED_ACTIVATIONS.join(', '),
    );
  }
  const operand = (index: number, name: string): tf.Tensor => {
    if (node.inputs[index]) return node.inputs[index];
    throw new Error(`A convolution is fused with ${ops.join(', ')}, but has no input for ${name}`);
  };
  return {
    bias: hasBias ? operand(2, 'the bias') : undefined,
    slopes: activation === 'prelu' ? operand(hasBias ? 3 : 2, 'the slopes') : undefined,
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

function spaceToDepthOp({ inputs: [image], attrs }: GraphNode): tf.Tensor {
  const { block_size: blockSize, data_format = 'nhwc' } = attrs as unknown as NodeAttrs;
  const dataFormat = data_format.toUpperCase();
  if (dataFormat !== 'NHWC' && dataFormat !== 'NCHW') {
    throw new Error(`SpaceToDepth: data_format is ${dataFormat}, but must be NHWC or NCHW`);
  }
  return tf.tidy(() => spaceToDepth(image, { blockSize, dataFormat }));
}

export const graphOps = (): Record<string, GraphOp> => ({
  Conv2D: plain(DENSE),
  _FusedConv2D: fused(DENSE, tf.FusedConv2D),
  Conv2DBackpropInput: transposed(DENSE),
  Conv2DBackpropFilter: gradientOfFilter(DENSE),
  DepthwiseConv2d: plain(DEPTHWISE),
  DepthwiseConv2dNative: plain(DEPTHWISE),
  FusedDepthwiseConv2dNative: fused(DEPTHWISE, tf.FusedDepthwiseConv2D),
  DepthwiseConv2dNativeBackpropInput: transposed(DEPTHWISE),
  DepthwiseConv2dNativeBackpropFilter: gradientOfFilter(DEPTHWISE),
  SpaceToDepth: spaceToDepthOp,
});
