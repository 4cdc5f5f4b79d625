/** The fusions that onnxruntime's optimisers write into a file. The plan's passes make their own. */
import { gelu, scaled, swish } from '../../../lower/activations.js';
import { cast } from '../../../lower/cast.js';
import { moveAxis, splitEvenly } from '../../../lower/copy.js';
import { clip, multiply, notEqual } from '../../../lower/elementwise.js';
import { range, zeros } from '../../../lower/generate.js';
import { lookUp } from '../../../lower/indexing.js';
import { matMul } from '../../../lower/matmul.js';
import { affine, byRootMeanSquare, standardize, withOffset } from '../../../lower/normalize.js';
import { sum } from '../../../lower/reduce.js';
import { requireRank, requireShape } from '../../../lower/shapes.js';
import { reshape, type Value } from '../../../lower/value.js';
import { type NodeView, op, type Ops, plain } from '../op.js';
import { namedActivation } from './activations.js';
import { readConvolution, WITH_FILTER } from './convolution.js';
import { readGemm, WITH_WEIGHTS } from './products.js';

/** `rowsOf` also gets the table's number: that of the tokens, the positions or the segments. */
export function readEmbedding(
  node: NodeView,
): (inputs: Value[], rowsOf?: (table: Value, ids: Value, index: number) => Value) => Value[] {
  const epsilon = node.float('epsilon', 1e-12);
  node.ignore('mask_index_type');
  return (inputs, rowsOf = lookUp) => {
    const [tokens, segments, ofTokens, ofPositions, ofSegments, gain, offset, mask, positions] =
      inputs;
    requireRank('input_ids', tokens.shape, 2, 2);
    const [batch, length] = tokens.shape;
    for (const [name, ids] of Object.entries({ segment_ids: segments, mask }))
      if (ids) requireShape(name, ids.shape, [batch, length]);
    const placed = withOffset(
      rowsOf(ofTokens, tokens, 0),
      rowsOf(ofPositions, positions ?? range('int32', length), 1),
    );
    const total = withOffset(placed, segments && ofSegments && rowsOf(ofSegments, segments, 2));
    const lengths = mask
      ? reshape(sum(cast(notEqual(mask, 0), 'int32'), [1]), [batch])
      : zeros('int32', [batch]);
    return [affine(standardize(total, [2], epsilon).value, gain, offset), lengths, total];
  };
}

export const microsoft: Ops = {
  Gelu: plain('T:float -> T', ([x]) => gelu(x, false)),
  BiasGelu: plain('T:float, T -> T', ([x, bias]) => gelu(withOffset(x, bias), false)),
  FastGelu: plain('T:float, T? -> T', ([x, bias]) => gelu(withOffset(x, bias), true)),
  QuickGelu: op('T:float -> T', (node) => {
    const alpha = node.float('alpha', 1.702);
    return ([x]) => swish(x, alpha);
  }),
  BiasAdd: plain('T:float, T, T -> T', ([x, bias, skip]) => withOffset(withOffset(x, bias), skip)),
  BiasSplitGelu: plain('T:float, T -> T', ([x, bias]) => {
    const [value, gate] = splitEvenly(withOffset(x, bias), x.rank - 1, 2);
    return multiply(value, gelu(gate, false));
  }),
  SkipLayerNormalization: op('T:float, T, T, T?, T? -> T, none, none, T', (node) => {
    const epsilon = node.float('epsilon', 1e-12);
    return ([x, skip, gain, offset, bias]) => {
      const total = withOffset(withOffset(x, bias), skip);
      return [
        affine(standardize(total, [total.rank - 1], epsilon).value, gain, offset),
        total,
        total,
        total,
      ];
    };
  }),
  SkipSimplifiedLayerNormalization: op('T:float, T, T, T? -> T, none, none, T', (node) => {
    const epsilon = node.float('epsilon', 1e-12);
    return ([x, skip, gain, bias]) => {
      const total = withOffset(withOffset(x, bias), skip);
      return [
        affine(byRootMeanSquare(total, [total.rank - 1], epsilon).value, gain),
        total,
        total,
        total,
      ];
    };
  }),
  EmbedLayerNormalization: op(
    'int32, int32?, T:float, T, T?, T, T, int32?, int32? -> T, int32, T',
    readEmbedding,
  ),
  FusedMatMul: op(
    'T:float, T -> T',
    (node) => {
      const alpha = node.float('alpha', 1);
      const [transposeA, transposeB, movesA, movesB] = [
        'transA',
        'transB',
        'transBatchA',
        'transBatchB',
      ].map((name) => node.flag(name));
      return ([a, b]) =>
        scaled(
          matMul(
            movesA ? moveAxis(a, 0, -2) : a,
            movesB ? moveAxis(b, 0, -2) : b,
            transposeA,
            transposeB,
          ),
          alpha,
        );
    },
    WITH_WEIGHTS,
  ),
  FusedGemm: op(
    'T:float, T, T? -> T',
    (node) => {
      const given = (name: string) =>
        node.has(`activation_${name}`) ? [node.float(`activation_${name}`)] : undefined;
      const [gemm, activate] = [
        readGemm(node),
        namedActivation(node, node.string('activation'), given),
      ];
      return (inputs) => activate(gemm(inputs));
    },
    WITH_WEIGHTS,
  ),
  FusedConv: op(
    'T:float, T, T?, T? -> T',
    (node) => {
      const [name, parameters] = [
        node.string('activation', ''),
        node.floats('activation_params')?.slice() ?? [],
      ];
      const isClamp = name === 'Clip' || name === '';
      const activate = isClamp
        ? (x: Value) => clip(x, parameters[0], parameters[1])
        : namedActivation(node, name, () => parameters);
      const convolution = readConvolution(node);
      return (inputs) => activate(withOffset(convolution(inputs), inputs[3]));
    },
    WITH_FILTER,
  ),
};
