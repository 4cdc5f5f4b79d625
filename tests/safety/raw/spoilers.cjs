// The ways to spoil an argument. Each is `{what, value}`, with `refused` if it can never be valid.
const { DTYPES, tensorOf, valuesOf } = require('./tensors.cjs');

const INT_MAX = 2 ** 31 - 1;
const INT_MIN = -(2 ** 31);
const BAD_REALS = [NaN, Infinity, -Infinity, 0, -1, 2 ** 31, -1e30, 1e300];

/** Adding 2^30 leaves a size in bytes the same, once it has wrapped round. */
const badIntegers = (value) =>
  [
    ...new Set([
      -1,
      0,
      1,
      value - 1,
      value + 1,
      2 * value + 3,
      2 ** 16,
      2 ** 30,
      value + 2 ** 30,
      INT_MAX,
      INT_MIN,
    ]),
  ].filter((bad) => bad !== value && bad === (bad | 0));

function spoilInteger(value, { kind, values }) {
  const [lowest, highest = INT_MAX] = {
    Size: [0],
    Positive: [1],
    Flag: [0, 1],
    Enum: [0, values?.length - 1],
  }[kind] ?? [INT_MIN];
  const candidates = kind === 'Enum' ? [...values.keys(), -1, values.length] : badIntegers(value);
  return candidates.map((bad) => ({
    what: bad,
    value: bad,
    refused: bad < lowest || bad > highest,
  }));
}

function spoilContents(tensor) {
  const { dtype, count } = tensor;
  // A bool that is neither 0 nor 1 can only be written through the heap.
  if (dtype === DTYPES.bool)
    return [{ what: 'all bits set', value: { ...tensor, bytes: tensor.bytes.map(() => 255) } }];
  const values = [...valuesOf(tensor)];
  const bad = dtype === DTYPES.int32 ? [-1, 0, 1000, 2 ** 30, INT_MAX, INT_MIN] : BAD_REALS;
  const fillings = bad.flatMap((value) => [
    [`all ${value}`, [value]],
    ...(count > 1
      ? [0, count >> 1, count - 1].map((at) => [`${value} at ${at}`, values.with(at, value)])
      : []),
  ]);
  return [...fillings, ['reversed', values.toReversed()]].map(([what, filling]) => ({
    what,
    value: tensorOf(dtype, count, filling),
  }));
}

function spoilTensor(given, parameter, parameters, args) {
  const tensor = given.bytes ? given : tensorOf(DTYPES.float32, 1, [1]);
  const { dtype, count } = tensor;
  const aliases = parameters.flatMap(({ isTensor, flatName }, index) => {
    const earlier = index < parameters.indexOf(parameter);
    const present = (args[index].items?.[0] ?? args[index]).bytes;
    return parameter.isOutput && isTensor && earlier && present
      ? { what: `the same as ${flatName}`, value: { sameAs: index }, refused: true }
      : [];
  });
  return [
    ...[-1, INT_MAX].map((id) => ({ what: `the id ${id}`, value: { id }, refused: true })),
    { what: 'absent', value: { id: 0 }, refused: parameter.kind !== 'OptionalInput' },
    { what: 'freed', value: { freed: tensor }, refused: true },
    ...aliases,
    ...Object.entries(DTYPES)
      .filter(([, other]) => other !== dtype)
      .map(([what, other]) => ({ what, value: tensorOf(other, count, valuesOf(tensor)) })),
    ...[0, Math.abs(count - 1), count + 1, 2 * count].map((other) => ({
      what: `of ${other} elements`,
      value: tensorOf(dtype, other, valuesOf(tensor)),
    })),
    ...(parameter.isOutput ? [] : spoilContents(tensor)),
  ];
}

function spoilList({ items }, parameter, spoilItem) {
  const withItems = (what, others) => ({ what, value: { items: others } });
  const misplaced = (what, place) => ({
    what,
    value: { items, length: 1, ...place },
    refused: true,
  });
  const filler = parameter.isTensor ? items[0] : 1;
  return [
    ...[0, 6, -4, 2 ** 32 - 2 ** 16].map((address) =>
      misplaced(`at address ${address}`, { address }),
    ),
    ...[-1, 2 ** 30, INT_MAX].map((length) => misplaced(`of length ${length}`, { length })),
    withItems('empty', []),
    withItems('shorter', items.slice(1)),
    withItems('longer', [...items, filler]),
    withItems('of 200 more items', [...Array(200).fill(filler), ...items]),
    ...(parameter.isTensor
      ? []
      : [
          withItems('times 2^32', [2 ** 16, 2 ** 16, ...items]),
          withItems('times 2^32 + 1', [641, 6700417, ...items]),
        ]),
    ...items.slice(0, 5).flatMap((item, at) =>
      spoilItem(item).map(({ what, value, refused }) => ({
        ...withItems(`with item ${at} ${what}`, items.with(at, value)),
        refused,
      })),
    ),
  ];
}

/** Every way to spoil one argument of `call`, each with that argument's `index`. */
function spoilersOf({ entryPoint: { parameters }, args }) {
  return parameters.flatMap((parameter, index) => {
    const spoil = (value) => {
      if (parameter.isTensor) return spoilTensor(value, parameter, parameters, args);
      if (parameter.kind === 'Real') return BAD_REALS.map((bad) => ({ what: bad, value: bad }));
      return spoilInteger(value, parameter.kind === 'Shape' ? { kind: 'Size' } : parameter);
    };
    const spoilers = parameter.list ? spoilList(args[index], parameter, spoil) : spoil(args[index]);
    return spoilers.map((each) => ({ ...each, index, what: `${parameter.flatName} ${each.what}` }));
  });
}

module.exports = { spoilersOf };
