import { cast, widen } from '../../../lower/cast.js';
import { moveAxis } from '../../../lower/copy.js';
import type { DType } from '../../../lower/dtypes.js';
import { add, multiply } from '../../../lower/elementwise.js';
import { lookUp } from '../../../lower/indexing.js';
import { integerConvolve, integerMatMul } from '../../../lower/integer-products.js';
import {
  clampToRange,
  dequantize,
  type Quantization,
  quantize,
  quantizeDynamically,
  unpackNibbles,
} from '../../../lower/quantization.js';
import {
  multiplyByBlocks,
  quantizedConvolve,
  quantizedGather,
  quantizedMatMul,
} from '../../../lower/quantized.js';
import { requireRank, requireShape, sizeOf } from '../../../lower/shapes.js';
import { reshape, scalar, type Value } from '../../../lower/value.js';
import { type NodeView, op, type Ops, plain } from '../op.js';
import { readFiltering } from './convolution.js';
import { channelsFirst, channelsLast } from './layout.js';
import { readEmbedding } from './microsoft.js';
import { readAttention } from './microsoft-attention.js';
import { quantizedLstm } from './recurrent.js';

const OF_CODES = { narrow: 'all' } as const;

const plus = (x: Value, bias?: Value): Value => (bias ? add(x, bias) : x);

function readGranularity(node: NodeView): Pick<Quantization, 'axis' | 'blockSize'> {
  const [axis, blockSize] = [node.int('axis', 1), node.int('block_size', 0)];
  if (blockSize < 0) node.lack(`with block_size = ${blockSize}`);
  return { axis, blockSize };
}

/** 0 stands for none. */
const outputDType = (node: NodeView): DType | undefined =>
  node.int('output_dtype', 0) !== 0 ? node.dtype('output_dtype') : undefined;

const conversions: Ops = {
  QuantizeLinear: op('number, float, integer? -> set', (node) => {
    const dtype = node.inputTypes[2] ?? outputDType(node) ?? 'uint8';
    if (!/int(8|16)$/.test(dtype)) node.lack(`to ${dtype}`);
    node.gives(dtype);
    node.ignore('saturate', 'output_dtype');
    node.only('precision', 0);
    const granularity = readGranularity(node);
    return ([x, scale, zeroPoint]) => quantize(x, { dtype, scale, zeroPoint, ...granularity });
  }),
  DequantizeLinear: op(
    'T:integer, float, T? -> set',
    (node) => {
      const dtype = outputDType(node) ?? node.inputTypes[1];
      node.gives(dtype);
      const granularity = readGranularity(node);
      return ([codes, scale, zeroPoint]) =>
        cast(dequantize(codes, { dtype: codes.dtype, scale, zeroPoint, ...granularity }), dtype!);
    },
    OF_CODES,
  ),
};

export const quantized: Ops = {
  ...conversions,
  DynamicQuantizeLinear: plain('float32 -> uint8, float32, uint8', ([x]) => quantizeDynamically(x)),
  MatMulInteger: plain(
    'A:byte, B:byte, A?, B? -> int32',
    ([a, b, ofA, ofB]) => integerMatMul({ codes: a, zeroPoint: ofA }, { codes: b, zeroPoint: ofB }),
    OF_CODES,
  ),
  ConvInteger: op(
    'A:byte, B:byte, A?, B? -> int32',
    (node) => {
      const conv = readFiltering(node);
      return ([x, filter, ofX, ofFilter]) =>
        channelsFirst(
          integerConvolve(
            { codes: channelsLast(x), zeroPoint: ofX },
            { codes: filter, zeroPoint: ofFilter },
            conv,
          ),
        );
    },
    { ...OF_CODES, arrange: { 1: ([filter]) => moveAxis(filter, 1, -1) } },
  ),
};

function scaledProduct(
  [a, b, ofA, ofB]: Value[],
  aScale: Value,
  bScale: Value,
  bias?: Value,
): Value {
  const sums = integerMatMul({ codes: a, zeroPoint: ofA }, { codes: b, zeroPoint: ofB });
  requireShape("A's scale", [aScale.size], [1]);
  return plus(multiply(cast(sums, 'float32'), multiply(aScale, bScale)), bias);
}

function readBits(node: NodeView): number {
  const bits = node.int('bits', 4);
  if (bits !== 4 && bits !== 8) node.lack(`with bits = ${bits}`);
  return bits;
}

/** Those of four bits are two to a byte, in rows that are padded to whole bytes or not at all. */
function zeroPointsOf(packed: Value, bits: number, rows: number, length: number): Value {
  if (bits === 8) return packed;
  const bytes = Math.ceil(length / 2);
  return packed.size === rows * bytes
    ? unpackNibbles(reshape(packed, [rows, bytes]), length)
    : unpackNibbles(reshape(packed, [Math.ceil((rows * length) / 2)]), rows * length);
}

export const microsoftQuantized: Ops = {
  ...conversions,
  DynamicQuantizeLSTM: quantizedLstm,
  MatMulIntegerToFloat: plain(
    'A:byte, B:byte, float32, float32, A?, B?, float32? -> float32',
    ([a, b, aScale, bScale, ofA, ofB, bias]) =>
      scaledProduct([a, b, ofA, ofB], aScale, bScale, bias),
    OF_CODES,
  ),
  DynamicQuantizeMatMul: plain(
    'float32, B:byte, float32, B?, float32? -> float32',
    ([x, b, bScale, ofB, bias]) => {
      const [a, aScale, ofA] = quantizeDynamically(x);
      return scaledProduct([a, b, ofA, ofB], aScale, bScale, bias);
    },
    OF_CODES,
  ),
  QAttention: op(
    'A:byte, B:byte, float32, float32, float32, int32?, A?, B?, float32? -> float32, float32',
    (node) => {
      const attention = readAttention(node);
      return ([x, weights, bias, xScale, scale, mask, ofX, ofWeights, past]) =>
        attention(scaledProduct([x, weights, ofX, ofWeights], xScale, scale, bias), [mask, past]);
    },
    OF_CODES,
  ),
  // After the mask come the scales of the three tables, the gain and the offset, and then their zero points.
  QEmbedLayerNormalization: op(
    'int32, int32?, Q:byte, Q, Q?, Q, Q, int32?, T:float32, T, T?, T, T, Q, Q, Q?, Q, Q -> T, int32',
    (node) => {
      const embedding = readEmbedding(node);
      return (inputs) => {
        const restored = (codes: Value, i: number) =>
          dequantize(codes, {
            dtype: codes.dtype,
            scale: inputs[8 + i],
            zeroPoint: inputs[13 + i],
          });
        const floats = [
          ...inputs.slice(0, 5),
          restored(inputs[5], 3),
          restored(inputs[6], 4),
          inputs[7],
        ];
        return embedding(floats, (table, ids, i) => restored(lookUp(table, ids), i));
      };
    },
    OF_CODES,
  ),
  MatMulNBits: op(
    'T:float, uint8, T, uint8?, int32?, T? -> T',
    (node) => {
      const [depth, columns, blockSize] = ['K', 'N', 'block_size'].map((name) => node.count(name));
      const bits = readBits(node);
      if (blockSize % 16 !== 0) node.lack(`with block_size = ${blockSize}`);
      if (node.inputTypes[4]) node.lack('with g_idx');
      // It names the least precision that will do.
      node.ignore('accuracy_level');
      return ([x, codes, scale, packed, , bias]) => {
        requireShape("A's last axis", x.shape.slice(-1), [depth]);
        const zeroPoint =
          packed && zeroPointsOf(packed, bits, columns, Math.ceil(depth / blockSize));
        return plus(
          multiplyByBlocks(x, columns, { codes, scale, zeroPoint, bits, blockSize }),
          bias,
        );
      };
    },
    { narrow: [1, 3], arrange: { 2: ([scale]) => widen(scale) } },
  ),
  GatherBlockQuantized: op(
    'Q:byte, index, T:float, Q? -> T',
    (node) => {
      const [along, axis] = [node.int('gather_axis', 0), node.int('quantize_axis', 1)];
      const [bits, blockSize] = [readBits(node), node.count('block_size', 128)];
      // Codes that a file stores as uint8 have their 0 in the middle, and those of uint4 do not.
      const zero = node.int('default_zero_point', 2 ** (bits - 1));
      return ([table, indices, scale, packed]) => {
        requireRank('the scales', scale.shape, 1);
        const [rows, length] = [sizeOf(scale.shape.slice(0, -1)), scale.shape[scale.rank - 1]];
        const zeroPoint = packed
          ? reshape(zeroPointsOf(packed, bits, rows, length), scale.shape)
          : scalar(table.dtype, zero);
        const quantization = { dtype: table.dtype, scale, zeroPoint, axis, blockSize };
        return quantizedGather(table, quantization, indices, along, bits);
      };
    },
    { narrow: [0, 2, 3] },
  ),
};

/** An input is quantised if it has a zero point. */
const inputOf = (scale?: Value, zeroPoint?: Value): Quantization | undefined =>
  scale && zeroPoint && { dtype: zeroPoint.dtype, scale, zeroPoint };

const WITH_CODES = { narrow: [1, 3] };
const PRODUCT = 'T:float, Q:byte, T, Q?, T?, integer?, T? -> T';

/** What qdq.ts makes of the ops that stand between DequantizeLinear and QuantizeLinear. */
export const qdq: Ops = {
  Clamp: plain('T:float, T, integer -> T', ([x, scale, zeroPoint]) =>
    clampToRange(x, inputOf(scale, zeroPoint)!),
  ),
  MatMul: plain(
    PRODUCT,
    ([x, codes, scale, zeroPoint, xScale, xZeroPoint, bias]) =>
      plus(quantizedMatMul(x, inputOf(xScale, xZeroPoint), { codes, scale, zeroPoint }), bias),
    WITH_CODES,
  ),
  Conv: op(
    PRODUCT,
    (node) => {
      const conv = readFiltering(node);
      return ([x, codes, scale, zeroPoint, xScale, xZeroPoint, bias]) =>
        channelsFirst(
          quantizedConvolve(
            channelsLast(x),
            inputOf(xScale, xZeroPoint),
            { codes, scale, zeroPoint },
            bias,
            conv,
          ),
        );
    },
    WITH_CODES,
  ),
  Gather: op(
    'index, Q:byte, T:float, Q? -> T',
    (node) => {
      const [along, granularity] = [node.int('gather_axis'), readGranularity(node)];
      return ([indices, table, scale, zeroPoint]) =>
        quantizedGather(
          table,
          { dtype: table.dtype, scale, zeroPoint, ...granularity },
          indices,
          along,
        );
    },
    { narrow: [1, 2, 3] },
  ),
};
