/** Einsum, as batched matrix products with the diagonals, sums and transposes that they need. */
import { expand, sliceAxis, transpose } from './copy.js';
import { multiply } from './elementwise.js';
import { matMul } from './matmul.js';
import { sum } from './reduce.js';
import { axesUpTo, list, show, sizeOf } from './shapes.js';
import { reshape, type Value } from './value.js';

/** A value, and the label of each of its axes. Those of an ellipsis are numbers, from the right. */
interface Term {
  value: Value;
  labels: string[];
}

export const isEquation = (text: string): boolean =>
  /^([a-z,]|\.\.\.)*(->([a-z]|\.\.\.)*)?$/i.test(text);

function labelsOf(text: string, rank: number): string[] {
  const [front, back] = text.split('...');
  const hidden = back === undefined ? 0 : rank - front.length - back.length;
  return [...front, ...list(hidden, (i) => String(hidden - i)), ...(back ?? '')];
}

const sizesOf = ({ value, labels }: Term, wanted: string[]): number[] =>
  wanted.map((label) => value.shape[labels.indexOf(label)] ?? 1);

/** Puts the axes in the order of `wanted`. A label that the term lacks gets a size of 1. */
function arranged(term: Term, wanted: string[]): Value {
  const perm = wanted.map((label) => term.labels.indexOf(label)).filter((axis) => axis >= 0);
  return reshape(transpose(term.value, perm), sizesOf(term, wanted));
}

/** Takes the diagonal of axes that have one label. */
function distinct({ value, labels }: Term): Term {
  const second = labels.findIndex((label, axis) => labels.indexOf(label) !== axis);
  if (second < 0) return { value, labels };
  const pair = [labels.indexOf(labels[second]), second];
  const others = axesUpTo(value.rank).filter((axis) => !pair.includes(axis));
  const size = value.shape[second];
  const squares = reshape(transpose(value, [...others, ...pair]), [
    ...others.map((axis) => value.shape[axis]),
    size * size,
  ]);
  return distinct({
    value: sliceAxis(squares, others.length, 0, size, size + 1),
    labels: [...others, second].map((axis) => labels[axis]),
  });
}

function summed(term: Term, needed: string[]): Term {
  const labels = term.labels.filter((label) => needed.includes(label));
  const axes = axesUpTo(term.value.rank).filter((axis) => !needed.includes(term.labels[axis]));
  return { value: reshape(sum(term.value, axes), sizesOf(term, labels)), labels };
}

function contracted(first: Term, second: Term, needed: string[]): Term {
  const a = summed(first, [...needed, ...second.labels]);
  const b = summed(second, [...needed, ...first.labels]);
  const shared = a.labels.filter((label) => b.labels.includes(label));
  const batch = shared.filter((label) => needed.includes(label));
  const inner = shared.filter((label) => !needed.includes(label));
  const [left, right] = [a, b].map(({ labels }) =>
    labels.filter((label) => !shared.includes(label)),
  );
  const labels = [...batch, ...left, ...right];
  if (inner.length === 0)
    return { value: multiply(arranged(a, labels), arranged(b, labels)), labels };

  const depths = sizesOf(a, inner).map((size, i) => (size === 1 ? sizesOf(b, inner)[i] : size));
  const matrices = (term: Term, own: string[]) => {
    const whole = expand(arranged(term, [...batch, ...own, ...inner]), depths);
    return reshape(whole, [...sizesOf(term, batch), sizeOf(sizesOf(term, own)), sizeOf(depths)]);
  };
  const product = matMul(matrices(a, left), matrices(b, right), false, true);
  const shape = [...product.shape.slice(0, -2), ...sizesOf(a, left), ...sizesOf(b, right)];
  return { value: reshape(product, shape), labels };
}

export function einsum(equation: string, values: Value[]): Value {
  const [given, wanted] = equation.split('->');
  const terms = given
    .split(',')
    .map((text, i) => ({ value: values[i], labels: labelsOf(text, values[i]?.rank) }));
  if (
    terms.length !== values.length ||
    terms.some(({ value, labels }) => value.rank !== labels.length)
  ) {
    throw new Error(
      `"${equation}" does not fit the shapes ${values.map(({ shape }) => show(shape)).join(', ')}`,
    );
  }
  const all = terms.flatMap(({ labels }) => labels);
  const hidden = new Set(all.filter((label) => +label > 0)).size;
  const single = all.filter(
    (label) => isNaN(+label) && all.indexOf(label) === all.lastIndexOf(label),
  );
  const text = wanted ?? `...${single.sort().join('')}`;
  const labels = labelsOf(text, text.length - 3 + hidden);
  if (labels.some((label) => !all.includes(label)))
    throw new Error(`"${equation}" makes up a label`);
  const product = terms
    .map(distinct)
    .reduce((a, b, i) =>
      contracted(a, b, [...labels, ...terms.slice(i + 1).flatMap((term) => term.labels)]),
    );
  return arranged(summed(product, labels), labels);
}
