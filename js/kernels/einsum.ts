/** Einsum, as at most one batched matrix product, with the sums and transposes that it needs. */
import * as tf from '@tensorflow/tfjs-core';
import type { BackendWasm } from '../backend/backend.js';
import { transpose } from './copy.js';
import { matMul } from './matmul.js';
import { asDType } from './support/dtypes.js';
import { kernel, reshaped } from './support/kernel.js';

type Tensor = tf.TensorInfo;

/** A tensor, and the label of each of its axes. */
interface Term {
  tensor: Tensor;
  labels: number[];
}

const sizesOf = ({ tensor, labels }: Term, wanted: number[]): number[] =>
  wanted.map((label) => tensor.shape[labels.indexOf(label)] ?? 1);

/** Puts the axes in the order of `wanted`. A label that the term lacks gets a length of 1. */
function arranged(backend: BackendWasm, term: Term, wanted: number[]): Tensor {
  const perm = wanted.map((label) => term.labels.indexOf(label)).filter((axis) => axis >= 0);
  return reshaped(transpose(backend, term.tensor, perm), sizesOf(term, wanted));
}

/** Sums over the axes whose labels are not `needed`. */
function summed(backend: BackendWasm, term: Term, needed: number[]): Term {
  const labels = term.labels.filter((label) => needed.includes(label));
  if (labels.length === term.labels.length) return term;
  const { tensor } = term;
  const out = backend.makeOutput(sizesOf(term, labels), tensor.dtype);
  const withOnes = sizesOf({ tensor: out, labels }, term.labels);
  backend.kernels.Sum(tensor, out, tensor.shape, withOnes);
  return { tensor: out, labels };
}

/** The product of two terms that have no axis to sum over. */
function multiplied(backend: BackendWasm, terms: Term[], labels: number[]): Term {
  const [a, b] = terms.map((term) => arranged(backend, term, labels));
  const tensor = backend.makeOutput(
    tf.backend_util.assertAndGetBroadcastShape(a.shape, b.shape),
    a.dtype,
  );
  backend.kernels.Multiply(a, b, tensor, a.shape, b.shape, tensor.shape);
  return { tensor, labels };
}

/** Multiplies two terms, and sums over the labels that they share and the `output` lacks. */
function contracted(backend: BackendWasm, a: Term, b: Term, output: number[]): Term {
  const shared = a.labels.filter((label) => b.labels.includes(label));
  const batch = output.filter((label) => shared.includes(label));
  const inner = shared.filter((label) => !batch.includes(label));
  if (inner.length === 0) return multiplied(backend, [a, b], output);

  const [left, right] = [a, b].map((term) => {
    const own = output.filter((label) => term.labels.includes(label) && !shared.includes(label));
    // The product reads a matrix either way round, which saves most transposes.
    const innerLast = inner.includes(term.labels[term.labels.length - 1]);
    const groups = innerLast ? [batch, own, inner] : [batch, inner, own];
    const shape = groups.map((group) => tf.util.sizeFromShape(sizesOf(term, group)));
    return { matrices: reshaped(arranged(backend, term, groups.flat()), shape), own, innerLast };
  });
  const transposes = { transposeA: !left.innerLast, transposeB: right.innerLast };
  const product = matMul(backend, left.matrices, right.matrices, transposes);
  const shape = [...sizesOf(a, [...batch, ...left.own]), ...sizesOf(b, right.own)];
  return { tensor: reshaped(product, shape), labels: [...batch, ...left.own, ...right.own] };
}

kernel<tf.EinsumInputs, tf.EinsumAttrs>(tf.Einsum, (backend, inputs, { equation }) => {
  const { allDims, summedDims, idDims } = tf.backend_util.decodeEinsumEquation(
    equation,
    inputs.length,
  );
  const output = allDims.map((_, label) => label).filter((label) => !summedDims.includes(label));
  inputs.forEach(({ shape }, i) => {
    if (shape.length === idDims[i].length) return;
    throw new Error(
      `Einsum: input ${i} has the shape [${shape.join(', ')}], but '${equation}' gives it ` +
        `${idDims[i].length} axes`,
    );
  });
  tf.backend_util.checkEinsumDimSizes(allDims.length, idDims, inputs as tf.Tensor[]);

  const widest = inputs.map(({ dtype }) => dtype).reduce(tf.upcastType);
  const onlyMoves = inputs.length === 1 && summedDims.length === 0;
  const dtype = widest === 'bool' && !onlyMoves ? 'int32' : widest;
  const [a, b] = inputs.map((input, i) => {
    const term = { tensor: asDType(backend, input, dtype), labels: idDims[i] };
    return summed(backend, term, [...output, ...(idDims[1 - i] ?? [])]);
  });
  return arranged(backend, b ? contracted(backend, a, b, output) : a, output);
});
