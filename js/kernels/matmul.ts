/** Matrix products, plain and fused. */
import * as tf from '@tensorflow/tfjs-core';
import type { BackendWasm } from '../backend/backend.js';
import type { MatMulGeometry } from '../module/generated/kernels.js';
import { asDType, asFloat, asNumber } from './support/dtypes.js';
import { fusionAttributes } from './support/fusion.js';
import { kernel } from './support/kernel.js';

type Tensor = tf.TensorInfo;
type Transposes = Partial<tf.BatchMatMulAttrs>;

function plan(
  name: string,
  { shape: a }: Tensor,
  { shape: b }: Tensor,
  { transposeA = false, transposeB = false }: Transposes,
): { geometry: MatMulGeometry; outShape: number[] } {
  if (a.length < 2 || b.length < 2) {
    throw new Error(
      `${name}: a and b have the ranks ${a.length} and ${b.length}, but need 2 or more`,
    );
  }
  const rows = a[a.length - (transposeA ? 1 : 2)];
  const depth = a[a.length - (transposeA ? 2 : 1)];
  const depthOfB = b[b.length - (transposeB ? 1 : 2)];
  const columns = b[b.length - (transposeB ? 2 : 1)];
  if (depth !== depthOfB) {
    // tfjs-core's specs expect this wording.
    throw new Error(
      `Error in matMul: inner shapes (${depth}) and (${depthOfB}) of Tensors with shapes ` +
        `${a.join()} and ${b.join()} and transposeA=${transposeA} and transposeB=${transposeB} must match.`,
    );
  }
  const aBatch = a.slice(0, -2);
  const bBatch = b.slice(0, -2);
  const outBatch = tf.backend_util.assertAndGetBroadcastShape(aBatch, bBatch);
  return {
    geometry: { aBatch, bBatch, outBatch, rows, depth, columns, transposeA, transposeB },
    outShape: [...outBatch, rows, columns],
  };
}

export function matMul(backend: BackendWasm, a: Tensor, b: Tensor, transposes: Transposes): Tensor {
  const { geometry, outShape } = plan(tf.BatchMatMul, a, b, transposes);
  const left = asNumber(backend, a);
  const out = backend.makeOutput(outShape, left.dtype);
  backend.kernels.BatchMatMul(left, asNumber(backend, b), out, geometry);
  return asDType(backend, out, a.dtype);
}

/** The activations that keep integers whole, with their entry points. */
const INTEGER_ACTIVATIONS = { linear: undefined, relu: 'Relu', relu6: 'Relu6' } as const;

const keepsIntegers = (activation: string): activation is keyof typeof INTEGER_ACTIVATIONS =>
  activation in INTEGER_ACTIVATIONS;

/** The fused entry point works in float32, so integers take a step at a time and stay exact. */
function finishIntegers(
  backend: BackendWasm,
  product: Tensor,
  bias: Tensor | undefined,
  activation: 'Relu' | 'Relu6' | undefined,
): Tensor {
  const { shape } = product;
  const sum = bias ? backend.makeOutput(shape, 'int32') : product;
  if (bias) backend.kernels.Add(product, bias, sum, shape, bias.shape, shape);
  if (!activation) return sum;
  const out = backend.makeOutput(shape, 'int32');
  backend.kernels[activation](sum, out);
  return out;
}

kernel<tf.BatchMatMulInputs, tf.BatchMatMulAttrs>(tf.BatchMatMul, (backend, { a, b }, attrs) =>
  matMul(backend, a, b, attrs),
);

kernel<tf._FusedMatMulInputs, tf._FusedMatMulAttrs, 'bias' | 'preluActivationWeights'>(
  tf._FusedMatMul,
  (backend, { a, b, bias, preluActivationWeights: slopes }, attrs) => {
    const { activation = 'linear' } = attrs;
    if (a.dtype === 'int32' && (bias ?? a).dtype === 'int32' && keepsIntegers(activation)) {
      const product = matMul(backend, a, b, attrs);
      return finishIntegers(backend, product, bias, INTEGER_ACTIVATIONS[activation]);
    }
    const { geometry, outShape } = plan(tf._FusedMatMul, a, b, attrs);
    const out = backend.makeOutput(outShape, 'float32');
    backend.kernels._FusedMatMul(
      asFloat(backend, a),
      asFloat(backend, b),
      bias && asFloat(backend, bias),
      slopes && asFloat(backend, slopes),
      out,
      geometry,
      fusionAttributes(bias, slopes, attrs),
    );
    return out;
  },
);
