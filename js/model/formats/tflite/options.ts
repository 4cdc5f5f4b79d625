/** The options of builtin ops: each table's place in its union, and its fields in the schema's order. */
import { activationName } from './names.js';
import type { Table } from './table.js';

/** Where the types of BuiltinOptions2 start, as we number them. */
export const SECOND_UNION = 256;

/** Calls `refuse` for a value that no op takes. */
type Field<Value> = (table: Table, field: number, refuse: (value: number) => void) => Value;

const int: Field<number> = (table, field) => table.number(field, 'int32');
const byte: Field<number> = (table, field) => table.number(field, 'int8');
const long: Field<number> = (table, field) => table.number(field, 'int64');
const float: Field<number> = (table, field) => table.number(field, 'float32');
const flag: Field<boolean> = (table, field) => table.flag(field);
const trueByDefault: Field<boolean> = (table, field) => table.flag(field, true);
const ints: Field<number[]> = (table, field) => table.numbers(field, 'int32');
const floats: Field<number[]> = (table, field) => table.numbers(field, 'float32');
const string: Field<string> = (table, field) => table.string(field);
const activation: Field<string> = (table, field) => activationName(byte(table, field, () => {}));

/** It changes no result, or only how LiteRT rounds. */
const unused: Field<undefined> = () => undefined;

const positive =
  (byDefault: number): Field<number> =>
  (table, field, refuse) => {
    const value = table.number(field, 'int32', byDefault);
    if (value < 1) refuse(value);
    return value;
  };
const count = positive(0);
const dilation = positive(1);

const choice =
  <const Choice>(...choices: Choice[]): Field<Choice> =>
  (table, field, refuse) => {
    const code = byte(table, field, refuse);
    if (!(code in choices)) refuse(code);
    return choices[code];
  };
const padding = choice('same upper', 'valid');
/** Any value but 0 asks for what we lack. */
const zero = choice(0);

const STRIDES = { padding, strideW: count, strideH: count };
const DILATIONS = { dilationW: dilation, dilationH: dilation };
const LSTM = { activation, cellClip: float, projectionClip: float };

const OPTIONS = {
  Conv2D: [1, { ...STRIDES, activation, ...DILATIONS, biasType: unused }],
  DepthwiseConv2D: [2, { ...STRIDES, multiplier: unused, activation, ...DILATIONS }],
  Pool2D: [5, { ...STRIDES, filterW: count, filterH: count, activation }],
  SVDF: [6, { rank: count, activation, asymmetric: unused }],
  RNN: [7, { activation, asymmetric: unused }],
  FullyConnected: [
    8,
    { activation, weightsFormat: zero, keepsAxes: flag, asymmetric: unused, biasType: unused },
  ],
  Softmax: [9, { beta: float }],
  Concatenation: [10, { axis: int, activation }],
  Add: [11, { activation, powerOfTwo: unused }],
  L2Norm: [12, { activation }],
  LocalResponseNormalization: [13, { radius: int, bias: float, alpha: float, beta: float }],
  LSTM: [14, { ...LSTM, kernelType: zero, asymmetric: unused }],
  ResizeBilinear: [
    15,
    { height: unused, width: unused, alignCorners: flag, halfPixelCenters: flag },
  ],
  Reshape: [17, { newShape: ints }],
  SpaceToDepth: [19, { blockSize: count }],
  Mul: [21, { activation }],
  Gather: [23, { axis: int, batchRank: int }],
  Reducer: [27, { keepsAxes: flag }],
  Sub: [28, { activation, powerOfTwo: unused }],
  Div: [29, { activation }],
  Squeeze: [30, { axes: ints }],
  SequenceRNN: [31, { timeMajor: flag, activation, asymmetric: unused }],
  StridedSlice: [
    32,
    {
      beginMask: int,
      endMask: int,
      ellipsisMask: int,
      newAxisMask: int,
      shrinkMask: int,
      isOffset: flag,
    },
  ],
  TransposeConv: [49, { ...STRIDES, activation, biasType: unused }],
  FakeQuant: [58, { min: float, max: float, bits: count, narrowRange: zero }],
  Pack: [59, { count: unused, axis: int }],
  OneHot: [61, { axis: int }],
  Unpack: [64, { count: unused, axis: int }],
  BidirectionalSequenceLSTM: [
    69,
    { ...LSTM, mergesOutputs: flag, timeMajor: trueByDefault, asymmetric: unused },
  ],
  BidirectionalSequenceRNN: [
    70,
    { timeMajor: flag, activation, mergesOutputs: flag, asymmetric: unused },
  ],
  UnidirectionalSequenceLSTM: [
    71,
    { ...LSTM, timeMajor: flag, asymmetric: unused, diagonalRecurrence: zero },
  ],
  ResizeNearestNeighbor: [74, { alignCorners: flag, halfPixelCenters: flag }],
  LeakyRelu: [75, { alpha: float }],
  MirrorPad: [77, { mode: choice('reflect', 'symmetric') }],
  ReverseSequence: [87, { sequenceAxis: int, batchAxis: int }],
  If: [92, { ifTrue: int, ifFalse: int }],
  While: [93, { condition: int, body: int }],
  DepthToSpace: [94, { blockSize: count }],
  BatchMatMul: [101, { transposeA: flag, transposeB: flag, asymmetric: unused }],
  Cumsum: [102, { exclusive: flag, backwards: flag }],
  CallOnce: [103, { subgraph: int }],
  Conv3D: [
    106,
    {
      padding,
      strideD: count,
      strideW: count,
      strideH: count,
      activation,
      dilationD: dilation,
      ...DILATIONS,
    },
  ],
  VarHandle: [111, { container: string, name: string }],
  Random: [114, { seed: long, secondSeed: long }],
  Bucketize: [115, { boundaries: floats }],
  Gelu: [116, { byTanh: flag }],
  Composite: [
    SECOND_UNION + 21,
    { name: unused, subgraph: int, attributes: unused, format: unused, version: unused },
  ],
} as const;

export type OptionsName = keyof typeof OPTIONS;

type Fields<Name extends OptionsName> = (typeof OPTIONS)[Name][1];
export type Options<Name extends OptionsName> = {
  [Key in keyof Fields<Name>]: Fields<Name>[Key] extends Field<infer Value> ? Value : never;
};

export function readOptions<Name extends OptionsName>(
  name: Name,
  tableOf: (type: number) => Table,
  lack: (what: string) => void,
): Options<Name> {
  const [type, fields] = OPTIONS[name];
  const table = tableOf(type);
  const entries = Object.entries<Field<unknown>>(fields).map(([key, read], field) => [
    key,
    read(table, field, (value) => lack(`with ${key} = ${value}`)),
  ]);
  if (table.fieldCount > entries.length) lack('with options of a newer schema');
  return Object.fromEntries(entries);
}
