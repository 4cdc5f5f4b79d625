/**
 * Unpacks a sparse constant. Its axes, some of them split into blocks, are walked in a given order. Each
 * level of the walk has all its indices, or lists those that it has.
 */
import { stridesOf } from '../../lower/host.js';
import { type Shape, sizeOf } from '../../lower/shapes.js';
import type { Tensor } from './schema.js';
import { damaged, type Table } from './table.js';

/** In the order of the union SparseIndexVector. */
const INDEX_TYPES = [undefined, 'int32', 'uint16', 'uint8'] as const;

interface Level {
  table: Table;
  size: number;
  /** In the dense tensor. */
  stride: number;
}

const isDense = (level: Table): boolean => level.number(0, 'int8') === 0;

function indicesOf(level: Table, field: number): number[] {
  const type = INDEX_TYPES[level.number(field, 'uint8')];
  return type ? level.table(field + 1).numbers(0, type) : [];
}

const areDistinctBelow = (axes: number[], end: number): boolean =>
  new Set(axes).size === axes.length && axes.every((axis) => axis >= 0 && axis < end);

function levelsOf(sparsity: Table, shape: Shape): Level[] | undefined {
  const [order, blocked] = [0, 1].map((field) => sparsity.numbers(field, 'int32'));
  const tables = sparsity.tables(2);
  const count = shape.length + blocked.length;
  if (order.length !== count || tables.length !== count) return undefined;
  if (!areDistinctBelow(order, count) || !areDistinctBelow(blocked, shape.length)) return undefined;
  const [sizes, strides] = [shape.slice(), stridesOf(shape)];
  for (const axis of blocked) {
    const block = tables[order.indexOf(sizes.length)].number(1, 'int32');
    if (!(block > 0 && sizes[axis] % block === 0)) return undefined;
    sizes.push(block);
    strides.push(strides[axis]);
    sizes[axis] /= block;
    strides[axis] *= block;
  }
  return order.map((axis, i) => ({ table: tables[i], size: sizes[axis], stride: strides[axis] }));
}

/** From the places of the entries of one level to those of the next. */
function descend(places: Int32Array, { table, size, stride }: Level): Int32Array | undefined {
  if (isDense(table)) {
    if (table.number(1, 'int32') !== size) return undefined;
    const next = new Int32Array(places.length * size);
    return next.map((_, i) => places[Math.floor(i / size)] + (i % size) * stride);
  }
  const [starts, indices] = [indicesOf(table, 2), indicesOf(table, 4)];
  if (starts[0] !== 0 || starts[places.length] !== indices.length) return undefined;
  const next = new Int32Array(indices.length);
  for (let parent = 0; parent < places.length; parent++) {
    const [start, end] = [starts[parent], starts[parent + 1]];
    if (end < start || end - start > size) return undefined;
    for (let i = start; i < end; i++) {
      if (!(indices[i] >= 0 && indices[i] < size)) return undefined;
      next[i] = places[parent] + indices[i] * stride;
    }
  }
  return next;
}

/** Returns the bytes of the dense tensor, whose elements have `width` each. */
export function densify({ name, shape, bytes, sparsity }: Tensor, width: number): Uint8Array {
  const dense = new Uint8Array(sizeOf(shape) * width);
  if (dense.length === 0) return dense;
  const places = levelsOf(sparsity!, shape)?.reduce<Int32Array | undefined>(
    (above, level) => above && descend(above, level),
    Int32Array.of(0),
  );
  if (!places || places.length * width !== bytes.length)
    throw damaged(`the indices of the sparse tensor "${name}" do not fit its shape and its values`);
  for (let i = 0; i < places.length; i++)
    for (let byte = 0; byte < width; byte++)
      dense[places[i] * width + byte] = bytes[i * width + byte];
  return dense;
}
