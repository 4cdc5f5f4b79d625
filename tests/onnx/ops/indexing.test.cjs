const { ints } = require('../support/files.cjs');
const {
  call,
  draws,
  expectErrors,
  expectResults,
  int,
  list,
  maybe,
  oneOf,
  reals,
  scalar,
  useComparison,
  vector,
  wholes,
} = require('../support/ops.cjs');

const expectSameAsPeer = useComparison();

const DTYPES = ['float32', 'float16', 'int64', 'int32', 'uint8', 'int8', 'bool'];

/** The numbers of a float16 are its bits. */
const anyOf = (shape, dtype = oneOf(...DTYPES)) =>
  wholes(
    dtype,
    shape,
    ...({ bool: [0, 1], uint8: [0, 255], float16: [0x3000, 0x5000] }[dtype] ?? [-99, 99]),
  );

const anyShape = (least = 1) => list(int(1, 3), () => int(least, 7));
const replaced = (shape, axis, size) => shape.map((each, i) => (i === axis ? size : each));

test('Slice', () =>
  expectSameAsPeer([
    ...draws(40, () => {
      const shape = anyShape(0);
      const each = (draw) => ints(...shape.map(draw));
      const bound = () => oneOf(int(-8, 8), int(-3, 3), -(2n ** 63n), 2n ** 40n);
      return call('Slice', [
        anyOf(shape),
        each(bound),
        each(bound),
        each((_, i) => -1 - i),
        each(() => oneOf(1, 1, 2, -1, -3)),
      ]);
    }),
    call('Slice', [reals(0, 70), ints(-1), ints(-9), ints(0), ints(-1)]),
    call('Slice', [reals(9, 9)], { opset: 9, starts: [2], ends: [1000], axes: [1] }),
  ]));

test('Pad', () =>
  expectSameAsPeer([
    ...draws(40, () => {
      const mode = oneOf('constant', 'reflect', 'edge', 'wrap');
      const x = anyOf(anyShape(4), oneOf(...DTYPES.filter((dtype) => dtype !== 'float16')));
      const pads = list(2 * x.shape.length, () => int(mode === 'constant' ? -1 : 0, 3));
      return call('Pad', [x, ints(...pads), maybe(anyOf([], x.dtype))], { mode });
    }),
    call('Pad', [anyOf([9, 9], 'float16'), ints(1, 2), anyOf([], 'float16'), ints(-1)]),
    call('Pad', [reals(0, 3), ints(1, 0, 1, 1)]),
    call('Pad', [reals(9, 9)], { opset: 7, pads: [0, 1, 2, 3], value: 1.5 }),
  ]));

test('a crop may go on into the padding', () =>
  expectResults([
    [call('Pad', [reals(3), ints(-4, 2), scalar('float32', 7)]), vector('float32', 7)],
  ]));

test('gathers', () =>
  expectSameAsPeer(
    draws(15, () => {
      const x = anyOf(anyShape());
      const axis = int(0, x.shape.length - 1);
      const indices = (shape, size = x.shape[axis]) => wholes('int64', shape, -size, size - 1);
      return [
        call('Gather', [x, indices(list(int(0, 2), () => int(0, 4)))], { axis }),
        call('GatherElements', [x, indices(x.shape.map((size) => oneOf(size, int(1, size))))], {
          axis,
        }),
        call('GatherND', [x, indices([...x.shape.slice(0, axis), 3, 1])], { batch_dims: axis }),
        call('Compress', [x, anyOf([x.shape[axis]], 'bool')], { axis }),
      ];
    }).flat(),
  ));

test('scatters', () =>
  expectSameAsPeer(
    draws(15, () => {
      const x = anyOf(anyShape(), oneOf('float32', 'int64', 'int32'));
      const [axis, reduction] = [
        int(0, x.shape.length - 1),
        oneOf('none', 'add', 'mul', 'max', 'min'),
      ];
      const shape = replaced(
        x.shape.map((size) => int(1, size)),
        axis,
        2,
      );
      const indices = (sizes, size) => wholes('int64', sizes, -size, size - 1);
      return [
        call('ScatterElements', [x, indices(shape, x.shape[axis]), anyOf(shape, x.dtype)], {
          axis,
          reduction,
        }),
        call(
          'ScatterND',
          [x, indices([2, 1], x.shape[0]), anyOf(replaced(x.shape, 0, 2), x.dtype)],
          { reduction },
        ),
      ];
    }).flat(),
  ));

test('searches', () =>
  expectSameAsPeer(
    draws(12, () => {
      const x = wholes(oneOf('float32', 'int64'), anyShape(), -3, 3);
      const axis = int(0, x.shape.length - 1);
      return [
        call('TopK', [x, ints(int(0, x.shape[axis]))], { axis, largest: int(0, 1), outputs: 2 }),
        call('NonZero', [wholes(oneOf('float32', 'int64', 'bool', 'uint8'), anyShape(0), 0, 1)]),
        call('Unique', [x], { sorted: int(0, 1), outputs: 4 }),
        call(oneOf('ArgMax', 'ArgMin'), [wholes('int32', x.shape, -3, 3)], {
          axis,
          keepdims: int(0, 1),
          select_last_index: int(0, 1),
        }),
      ];
    }).flat(),
  ));

test('the least of unsigned integers', () =>
  expectResults(
    ['uint8', 'uint64'].map((dtype) => [
      call('TopK', [vector(dtype, 7, 0, 200), ints(2)], { largest: 0, outputs: 2 }),
      vector(dtype, 0, 7),
      ints(1, 0),
    ]),
  ));

test('NonMaxSuppression', () =>
  expectSameAsPeer(
    draws(12, () => {
      const [batch, count] = [int(1, 2), oneOf(0, 5, 30, 30)];
      const limits = [ints(int(0, 9)), vector('float32', 0.3), maybe(scalar('float32', 0))];
      const boxes = wholes('float32', [batch, count, 4], 1, 9);
      return call('NonMaxSuppression', [boxes, reals(batch, int(1, 3), count), ...limits], {
        center_point_box: int(0, 1),
      });
    }),
  ));

test('Einsum', () =>
  expectSameAsPeer(
    [
      ['bhqd,bhkd->bhqk', [2, 3, 4, 5], [2, 3, 6, 5]],
      ['...ij,...jk', [2, 1, 3, 4], [1, 5, 4, 2]],
      ['ij,jk,kl->li', [3, 4], [4, 5], [5, 6]],
      ['iji->j', [5, 3, 5]],
      ['i, j -> ij', [9], [11]],
      ['bz,bc', [3, 4], [3, 5]],
      ['bchw,bkc->bkhw', [2, 3, 4, 5], [2, 0, 3]],
      ['i,i', [70], [70]],
    ].map(([equation, ...shapes]) =>
      call(
        'Einsum',
        shapes.map((shape) => reals(...shape)),
        { equation },
      ),
    ),
  ));

test('other copies', () =>
  expectSameAsPeer([
    ...DTYPES.flatMap((dtype) => [
      call('Concat', [anyOf([3, 0], dtype), anyOf([3, 30], dtype), anyOf([3, 2], dtype)], {
        axis: -1,
      }),
      call('Split', [anyOf([3, 30], dtype), ints(0, 29, 1)], { axis: 1, outputs: 3 }),
      call('Transpose', [anyOf([3, 4, 7], dtype)]),
      call('Expand', [anyOf([3, 1], dtype), ints(2, 1, 20)]),
    ]),
    call('Tile', [reals(2, 3), ints(0, 2)]),
    call('Reshape', [reals(2, 0, 12), ints(0, 0, 3, 4)]),
    call('Concat', [reals(1, 0, 3), reals(2, 4, 3)], { axis: 1 }),
    call('Trilu', [anyOf([2, 9, 8], 'bool'), scalar('int64', -2)], { upper: 0 }),
    call('OneHot', [wholes('int64', [4, 5], -8, 8), scalar('int64', 6), vector('float32', 2, 5)], {
      axis: 1,
    }),
    call('ReverseSequence', [reals(5, 3, 6), ints(5, 1, 3)]),
    call('DepthToSpace', [reals(2, 8, 3, 2)], { blocksize: 2, mode: 'CRD' }),
    call('SpaceToDepth', [reals(2, 3, 4, 6)], { blocksize: 2 }),
  ]));

test('shapes and indices that do not fit are errors', () =>
  expectErrors([
    [call('Squeeze', [reals(0, 3), ints(1)]), /no size of 1/],
    [call('Gather', [reals(3), ints(-4)]), /index|indices/],
    [call('ReverseSequence', [reals(5, 2), ints(-1, 2)]), /index|indices/],
    [call('Einsum', [reals(2, 3), reals(3, 2)], { equation: 'ij,ij->' }), /broadcast/],
  ]));
