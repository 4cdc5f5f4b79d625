/** The tables of schema.fbs, as far as running a model needs them. Weights stay views of the file. */
import { opName, typeName } from './names.js';
import { SECOND_UNION } from './options.js';
import { type Quantized, readQuantized } from './quantized.js';
import { damaged, Table } from './table.js';

export interface Tensor {
  name: string;
  type: string;
  shape: number[];
  /** The shape, with -1 for each open size. */
  signature: number[];
  /** Tells a scalar from a tensor of any rank. Old files never say. */
  hasRank: boolean;
  /** Empty unless it is a constant. Tensors with one buffer have the same view. */
  bytes: Uint8Array;
  isVariable: boolean;
  quantized?: Quantized;
  sparsity?: Table;
  /** What keeps us from using it, other than its type. */
  lack?: string;
}

export interface Operator {
  /** A custom op has its own. */
  name: string;
  isCustom: boolean;
  /** Undefined for one that is absent. */
  inputs: (Tensor | undefined)[];
  outputs: Tensor[];
  optionsType: number;
  options: Table;
  customOptions: Uint8Array;
}

export interface Subgraph {
  inputs: Tensor[];
  outputs: Tensor[];
  /** In the order in which they run. */
  operators: Operator[];
}

export interface Signature {
  key: string;
  subgraph: Subgraph;
  inputs: Alias[];
  outputs: Alias[];
}

export interface Alias {
  name: string;
  tensor: Tensor;
}

export interface Model {
  byteLength: number;
  subgraphs: Subgraph[];
  signatures: Signature[];
  /** Whether its writer knew of `hasRank`. */
  tellsRanks: boolean;
}

const VERSION = 3;
const MOST_LETTERS = 1000;

export function itemOf<Item>(items: readonly Item[], index: number, kind: string): Item {
  if (index >= 0 && index < items.length) return items[index];
  throw damaged(`it refers to ${kind} ${index}, of ${items.length}`);
}

function readTensor(table: Table, buffers: Uint8Array[]): Tensor {
  const [shape, signature] = [table.numbers(0, 'int32'), table.numbers(7, 'int32')];
  const buffer = table.number(2, 'uint32');
  const tensor: Tensor = {
    name: table.string(3),
    type: typeName(table.number(1, 'int8')),
    shape,
    signature: signature.length > 0 ? signature : shape,
    hasRank: table.flag(8),
    bytes: buffer === 0 ? new Uint8Array(0) : itemOf(buffers, buffer, 'buffer'),
    isVariable: table.flag(5),
    sparsity: table.has(6) ? table.table(6) : undefined,
  };
  const quantization = table.table(4);
  tensor.quantized = readQuantized(quantization, tensor);
  if (quantization.number(4, 'uint8') !== 0) tensor.lack = 'quantisation by blocks';
  if (table.number(10, 'uint32') !== 0) tensor.lack = 'weights in another file';
  return tensor;
}

function readCode(table: Table): Pick<Operator, 'name' | 'isCustom'> {
  // The first field had room for only 127 ops.
  const name = opName(Math.max(table.number(0, 'int8'), table.number(3, 'int32')));
  const isCustom = name === 'CUSTOM';
  return { name: isCustom ? table.string(1).slice(0, MOST_LETTERS) : name, isCustom };
}

export function decodeModel(file: Uint8Array): Model {
  const root = Table.rootOf(file);
  const version = root.number(0, 'uint32');
  if (version !== VERSION) throw damaged(`its schema has the version ${version}, not ${VERSION}`);
  const codes = root.tables(1).map(readCode);
  const buffers = root.tables(4).map((buffer) => buffer.bytesOrAfter(0, 1));

  const graphs = root.tables(2).map((table) => {
    const tensors = table.tables(0).map((tensor) => readTensor(tensor, buffers));
    const tensorAt = (index: number) => itemOf(tensors, index, 'tensor');
    const readOperator = (operator: Table): Operator => {
      const secondType = operator.number(11, 'uint8');
      return {
        ...itemOf(codes, operator.number(0, 'uint32'), 'op'),
        inputs: operator
          .numbers(1, 'int32')
          .map((index) => (index === -1 ? undefined : tensorAt(index))),
        outputs: operator.numbers(2, 'int32').map(tensorAt),
        optionsType: secondType ? SECOND_UNION + secondType : operator.number(3, 'uint8'),
        options: operator.table(secondType ? 12 : 4),
        customOptions: operator.bytesOrAfter(5, 9),
      };
    };
    const [inputs, outputs] = [1, 2].map((field) => table.numbers(field, 'int32').map(tensorAt));
    return { tensors, subgraph: { inputs, outputs, operators: table.tables(3).map(readOperator) } };
  });

  const signatures = root.tables(7).map((table) => {
    const { tensors, subgraph } = itemOf(graphs, table.number(4, 'uint32'), 'subgraph');
    const [inputs, outputs] = [0, 1].map((field) =>
      table.tables(field).map((alias) => ({
        name: alias.string(0),
        tensor: itemOf(tensors, alias.number(1, 'uint32'), 'tensor'),
      })),
    );
    return { key: table.string(2), subgraph, inputs, outputs };
  });

  return {
    byteLength: file.length,
    subgraphs: graphs.map(({ subgraph }) => subgraph),
    signatures,
    tellsRanks: graphs.some(({ tensors }) => tensors.some(({ hasRank }) => hasRank)),
  };
}
