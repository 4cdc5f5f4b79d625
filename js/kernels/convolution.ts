/** Dense convolution in two and three dimensions: plain, fused, and its gradients. */
import * as tf from '@tensorflow/tfjs-core';
import type { BackendWasm } from '../backend/backend.js';
import { followWinogradFlag } from '../backend/winograd.js';
import type { Conv2DGeometry, Conv3DGeometry } from '../module/generated/kernels.js';
import { slice } from './copy.js';
import { asDType, asFloat } from './support/dtypes.js';
import { fusionAttributes } from './support/fusion.js';
import { kernel, reshaped } from './support/kernel.js';
import { requirePositive, requireShape, window2D, window3D } from './support/window.js';

type Shape4D = [number, number, number, number];
type Shape5D = [number, number, number, number, number];
/** tfjs-core gives the gradients no dilations, but they honour any that they get. */
type Undilated<Attrs extends { dilations: unknown }> = Omit<Attrs, 'dilations'> & Partial<Attrs>;
type Attrs2D = Undilated<tf.Conv2DAttrs>;
type Attrs3D = Omit<Undilated<tf.Conv3DAttrs>, 'dataFormat'>;

interface Plan<Geometry> {
  geometry: Geometry;
  outShape: number[];
}

/** With `groups` above 1, the filter has that fraction of the input's channels. */
function requireChannels(
  name: string,
  inChannels: number,
  filterShape: number[],
  groups = 1,
): void {
  const [inputs, outputs] = filterShape.slice(-2);
  if (inputs * groups === inChannels && outputs % groups === 0) return;
  throw new Error(
    `${name}: the filter has the shape [${filterShape.join(', ')}], which does not fit an input ` +
      `with ${inChannels} channels` +
      (groups > 1 ? ` in ${groups} groups` : ''),
  );
}

function plan2D(
  name: string,
  inShape: number[],
  filterShape: number[],
  { strides, dilations, pad, dimRoundingMode, dataFormat }: Attrs2D,
): Plan<Conv2DGeometry> {
  requirePositive(name, { strides, dilations, 'filter size': filterShape.slice(0, 2) });
  const info = tf.backend_util.computeConv2DInfo(
    inShape as Shape4D,
    filterShape as Shape4D,
    strides,
    dilations ?? 1,
    pad,
    dimRoundingMode,
    false,
    tf.backend_util.convertConv2DDataFormat(dataFormat ?? 'NHWC'),
  );
  const { batchSize: batch, inChannels, outChannels, outShape } = info;
  requireChannels(name, inChannels, filterShape, Math.floor(inChannels / filterShape[2]) || 1);
  const layout = dataFormat === 'NCHW' ? 'nchw' : 'nhwc';
  return {
    geometry: { layout, batch, inChannels, outChannels, window: window2D(name, info) },
    outShape,
  };
}

function plan3D(
  name: string,
  inShape: number[],
  filterShape: number[],
  { strides, dilations, pad }: Attrs3D,
): Plan<Conv3DGeometry> {
  requirePositive(name, { strides, dilations, 'filter size': filterShape.slice(0, 3) });
  const info = tf.backend_util.computeConv3DInfo(
    inShape as Shape5D,
    filterShape as Shape5D,
    strides,
    dilations ?? 1,
    pad,
  );
  const { batchSize: batch, inChannels, outChannels, outShape } = info;
  requireChannels(name, inChannels, filterShape);
  return { geometry: { batch, inChannels, outChannels, window: window3D(name, info) }, outShape };
}

kernel<tf.Conv2DInputs, Attrs2D>(tf.Conv2D, (backend, { x, filter }, attrs) => {
  const { geometry, outShape } = plan2D(tf.Conv2D, x.shape, filter.shape, attrs);
  const out = backend.makeOutput(outShape, 'float32');
  followWinogradFlag(backend.wasm);
  backend.kernels.Conv2D(asFloat(backend, x), asFloat(backend, filter), out, geometry);
  return out;
});

kernel<tf.FusedConv2DInputs, tf.FusedConv2DAttrs, 'bias' | 'preluActivationWeights'>(
  tf.FusedConv2D,
  (backend, inputs, attrs) => {
    const { x, filter } = inputs;
    const { geometry, outShape } = plan2D(tf.FusedConv2D, x.shape, filter.shape, attrs);
    // A vector goes with the channels, wherever they are.
    const operand = (tensor?: tf.TensorInfo): tf.TensorInfo | undefined => {
      if (!tensor) return undefined;
      const channelsFirst = geometry.layout === 'nchw' && tensor.shape.length === 1;
      return asFloat(backend, channelsFirst ? reshaped(tensor, [tensor.shape[0], 1, 1]) : tensor);
    };
    const bias = operand(inputs.bias);
    const slopes = operand(inputs.preluActivationWeights);
    const out = backend.makeOutput(outShape, 'float32');
    followWinogradFlag(backend.wasm);
    backend.kernels.FusedConv2D(
      asFloat(backend, x),
      asFloat(backend, filter),
      bias,
      slopes,
      out,
      geometry,
      fusionAttributes(bias, slopes, attrs),
    );
    return out;
  },
);

kernel<tf.Conv3DInputs, Attrs3D>(tf.Conv3D, (backend, { x, filter }, attrs) => {
  const { geometry, outShape } = plan3D(tf.Conv3D, x.shape, filter.shape, attrs);
  const dtype = tf.upcastType(x.dtype, filter.dtype);
  const out = backend.makeOutput(outShape, dtype);
  followWinogradFlag(backend.wasm);
  backend.kernels.Conv3D(
    asDType(backend, x, dtype),
    asDType(backend, filter, dtype),
    out,
    geometry,
  );
  return out;
});

/** tfjs-core's specs give a transposed convolution images that are too large, for it to crop. */
function cropped(backend: BackendWasm, images: tf.TensorInfo, shape: number[]): tf.TensorInfo {
  const isSpatial = (axis: number): boolean => axis === 1 || axis === 2;
  const covers = (size: number, axis: number): boolean =>
    isSpatial(axis) ? size >= shape[axis] : size === shape[axis];
  const fits = images.shape.length === 4 && shape.length === 4 && images.shape.every(covers);
  return fits ? slice(backend, images, [0, 0, 0, 0], shape) : images;
}

type Gradient<Geometry> = (
  first: tf.TensorInfo,
  second: tf.TensorInfo,
  grad: tf.TensorInfo,
  geometry: Geometry,
) => void;

/** Registers both gradients of a convolution, under the names of their entry points. */
function gradients<
  Name extends string,
  Attrs extends { pad: unknown; dataFormat?: string; dimRoundingMode?: string },
  Geometry,
>(
  forInput: Name,
  forFilter: Name,
  plan: (name: string, inShape: number[], filterShape: number[], attrs: Attrs) => Plan<Geometry>,
  entryPoints: (backend: BackendWasm) => Record<Name, Gradient<Geometry>>,
): void {
  /** tfjs-core does not tell a gradient how the output's size was rounded, but `dy` shows it. */
  function planFor(dy: tf.TensorInfo, ...forward: Parameters<typeof plan>): Plan<Geometry> {
    const [name, inShape, filterShape, attrs] = forward;
    const fits = ({ outShape }: Plan<Geometry>): boolean => tf.util.arraysEqual(outShape, dy.shape);
    const given = plan(...forward);
    if (fits(given) || attrs.dimRoundingMode || typeof attrs.pad === 'string') return given;
    const rounded = ['ceil', 'round'].map((dimRoundingMode) =>
      plan(name, inShape, filterShape, { ...attrs, dimRoundingMode }),
    );
    return rounded.find(fits) ?? given;
  }

  kernel<tf.Conv2DBackpropInputInputs, Attrs & { inputShape: number[] }>(
    forInput,
    (backend, { dy, filter }, attrs) => {
      const { geometry, outShape } = planFor(dy, forInput, attrs.inputShape, filter.shape, attrs);
      const fitted =
        attrs.pad === 'same' && attrs.dataFormat !== 'NCHW' ? cropped(backend, dy, outShape) : dy;
      requireShape(forInput, 'dy', fitted, outShape);
      const grad = backend.makeOutput(attrs.inputShape, 'float32');
      followWinogradFlag(backend.wasm);
      entryPoints(backend)[forInput](
        asFloat(backend, fitted),
        asFloat(backend, filter),
        grad,
        geometry,
      );
      return grad;
    },
  );
  kernel<tf.Conv2DBackpropFilterInputs, Attrs & { filterShape: number[] }>(
    forFilter,
    (backend, { x, dy }, attrs) => {
      const { geometry, outShape } = planFor(dy, forFilter, x.shape, attrs.filterShape, attrs);
      requireShape(forFilter, 'dy', dy, outShape);
      const grad = backend.makeOutput(attrs.filterShape, 'float32');
      entryPoints(backend)[forFilter](asFloat(backend, x), asFloat(backend, dy), grad, geometry);
      return grad;
    },
  );
}

gradients(tf.Conv2DBackpropInput, tf.Conv2DBackpropFilter, plan2D, ({ kernels }) => kernels);
gradients(tf.Conv3DBackpropInputV2, tf.Conv3DBackpropFilterV2, plan3D, ({ kernels }) => kernels);
