const { ints, real, tensor } = require('../support/files.cjs');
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

const fused = (op, ...rest) => call(`com.microsoft.${op}`, ...rest);

/** Each query sees the first key, unless the mask says where sequences start. */
function anyMask(batch, count, length, hasStarts) {
  const flags = (...shape) => tensor('int32', shape, (i) => (i % length === 0 ? 1 : int(0, 1)));
  const bounds = tensor('int32', [2 * batch], (i) => (i < batch ? length : int(0, length - 1)));
  return oneOf(
    undefined,
    wholes('int32', [batch], 1, length),
    flags(batch, length),
    flags(batch, count, length),
    hasStarts ? bounds : undefined,
  );
}

const anyScoring = () => ({
  scale: maybe(0.3),
  mask_filter_value: maybe(real(-3)),
  unidirectional: int(0, 1),
});

test('com.microsoft.Attention', () =>
  expectSameAsPeer(
    draws(40, () => {
      const [batch, heads, count] = list(3, () => int(1, 3));
      const before = oneOf(0, 0, 3);
      const [length, widths] = [
        before + count,
        [4, 4, before ? 4 : oneOf(4, 6)].map((width) => heads * width),
      ];
      const total = widths[0] + widths[1] + widths[2];
      const inputs = [
        reals(batch, count, 7),
        reals(7, total),
        reals(total),
        anyMask(batch, count, length, true),
        before ? reals(2, batch, heads, before, 4) : undefined,
        before ? undefined : maybe(reals(oneOf(1, batch), oneOf(1, heads), count, length)),
      ];
      const sizes = widths[2] === widths[0] ? maybe(widths) : widths;
      return fused('Attention', inputs, {
        ...anyScoring(),
        num_heads: heads,
        qkv_hidden_sizes: sizes,
        outputs: before ? 2 : 1,
      });
    }),
  ));

test('MultiHeadAttention', () =>
  expectSameAsPeer(
    draws(40, () => {
      const [batch, heads, count] = list(3, () => int(1, 3));
      const kind = oneOf('self', 'with a past', 'cross', 'cached cross');
      const [before, fresh] = [kind === 'with a past' ? 3 : 0, kind.endsWith('cross') ? 5 : count];
      const memory = () =>
        kind === 'cached cross' ? reals(batch, heads, fresh, 4) : reals(batch, fresh, heads * 4);
      const inputs = [
        reals(batch, count, heads * 4),
        memory(),
        memory(),
        maybe(
          tensor('float32', [heads * 12], (i) =>
            kind === 'cached cross' && i >= heads * 4 ? 0 : Math.sin(i),
          ),
        ),
        anyMask(batch, count, before + fresh),
        maybe(reals(oneOf(1, batch), heads, count, before + fresh)),
        ...list(before ? 2 : 0, () => reals(batch, heads, before, 4)),
      ];
      const scoring = { ...anyScoring(), ...(kind.endsWith('cross') && { unidirectional: 0 }) };
      return fused('MultiHeadAttention', inputs, {
        ...scoring,
        num_heads: heads,
        outputs: before ? 3 : 1,
      });
    }),
  ));

const WIDTH = 16;

/** `starts` has how much of each sequence is cached, in buffers of `room`. What lies beyond is zero. */
function grouped({
  starts,
  count,
  room,
  heads = 4,
  shared = 2,
  isPacked,
  rotates,
  more = [],
  ...attributes
}) {
  const batch = starts.length;
  const past = () =>
    tensor('float32', [batch, shared, room, WIDTH], (i) => {
      const row = Math.floor(i / WIDTH);
      return row % room < starts[Math.floor(row / room / shared)] ? int(-99, 99) / 99 : 0;
    });
  const fresh = (isPacked ? [heads + 2 * shared, 0, 0] : [heads, shared, shared]).map((each) =>
    each ? reals(batch, count, each * WIDTH) : undefined,
  );
  const inputs = [
    ...fresh,
    past(),
    past(),
    vector('int32', ...starts.map((start) => start + count - 1)),
    scalar('int32', Math.max(...starts) + count),
    ...list(2, () => (rotates ? reals(16, WIDTH / 2) : undefined)),
    ...more,
  ];
  return fused('GroupQueryAttention', inputs, {
    num_heads: heads,
    kv_num_heads: shared,
    do_rotary: +!!rotates,
    outputs: 3,
    ...attributes,
  });
}

test.each([
  ['a prompt', () => ({ starts: list(int(1, 2), () => 0), count: int(1, 6) })],
  ['a token', () => ({ starts: list(int(1, 3), () => int(1, 6)), count: 1 })],
  ['a later prompt', () => ({ starts: [int(1, 6)], count: int(2, 4) })],
])('GroupQueryAttention of %s', (_, draw) =>
  expectSameAsPeer(
    draws(16, () => {
      const step = draw();
      return grouped({
        ...step,
        room: oneOf(Math.max(...step.starts), 12),
        shared: oneOf(1, 2, 4),
        isPacked: int(0, 1),
        rotates: int(0, 1),
        rotary_interleaved: int(0, 1),
        local_window_size: oneOf(-1, int(1, 4)),
        scale: maybe(0.3),
        softcap: real(oneOf(0, 0.7)),
      });
    }),
  ),
);

test('GroupQueryAttention with positions, biases, sinks and the attributes of its defaults', () =>
  expectSameAsPeer(
    [
      { starts: [0, 0], count: 3, room: 0 },
      { starts: [4, 2], count: 1, room: 4 },
      { starts: [2], count: 3, room: 2 },
    ].flatMap((step) => {
      const { starts, count, room } = step;
      const positions = wholes('int64', [starts.length, count], 0, 9);
      return [
        grouped({ ...step, rotates: true, more: [positions] }),
        grouped({ ...step, more: [undefined, reals(1, 4, count, room + count)] }),
        grouped({ ...step, more: [undefined, undefined, reals(4)] }),
        grouped({ ...step, smooth_softmax: 1 }),
        grouped({
          ...step,
          smooth_softmax: -1,
          k_quant_type: 'NONE',
          v_quant_type: 'NONE',
          qk_output: 0,
        }),
      ];
    }),
  ));

test('com.microsoft.RotaryEmbedding', () =>
  expectSameAsPeer(
    draws(16, () => {
      const [batch, heads, count] = list(3, () => int(1, 3));
      const turned = oneOf(8, 4);
      const x = oneOf(reals(batch, count, heads * 8), reals(batch, heads, count, 8));
      const positions = oneOf(ints(int(0, 5)), wholes('int64', [batch, count], 0, 9));
      return fused(
        'RotaryEmbedding',
        [x, positions, reals(10, turned / 2), reals(10, turned / 2)],
        {
          interleaved: int(0, 1),
          ...(turned < 8
            ? { num_heads: heads, rotary_embedding_dim: turned }
            : maybe({ num_heads: 0, rotary_embedding_dim: 0 })),
        },
      );
    }),
  ));

test("the standard's Attention", () =>
  expectSameAsPeer(
    draws(16, () => {
      const [batch, count, before] = [int(1, 2), int(1, 5), oneOf(0, 3)];
      const length = before + count;
      const flags = tensor('bool', [batch, 1, count, length], (i) =>
        i % length === 0 ? 1 : int(0, 1),
      );
      const inputs = [
        ...[4, 2, 2].map((heads) => reals(batch, heads, count, 8)),
        oneOf(undefined, flags, reals(count, length)),
        ...list(before ? 2 : 0, () => reals(batch, 2, before, 8)),
      ];
      return call('Attention', inputs, {
        opset: 23,
        is_causal: int(0, 1),
        outputs: before ? 3 : 1,
      });
    }),
  ));

test('a mask of one column is broadcast in opset 23, and padded after it', () => {
  const column = (...values) => tensor('float32', [1, 1, values.length, 1], values);
  const inputs = [column(0), column(0, 0), column(2, 4), column(0)];
  return expectResults([
    [call('Attention', inputs, { opset: 23 }), column(3)],
    [call('Attention', inputs, { opset: 24 }), column(2)],
  ]);
});

test('shapes that only multiply out are errors', () => {
  const multiHead = (...inputs) =>
    fused('MultiHeadAttention', [reals(2, 3, 8), ...inputs], { num_heads: 2 });
  const standard = (...inputs) => call('Attention', inputs, { opset: 23 });
  const changed = (index, ...inputs) => {
    const given = grouped({ starts: [2], count: 1, room: 2 });
    given.inputs.splice(index, inputs.length, ...inputs);
    return given;
  };
  const rotary = (positions, attributes) =>
    fused('RotaryEmbedding', [reals(2, 3, 8), positions, reals(9, 4), reals(9, 4)], attributes);
  const memory = reals(2, 4, 8);
  return expectErrors([
    [standard(reals(1, 3, 2, 4), reals(1, 2, 2, 4), reals(1, 2, 2, 4)), /3 heads cannot share 2/],
    [standard(...list(3, () => reals(1, 1, 2, 4)), reals(2, 3)), /does not broadcast to/],
    [multiHead(reals(2, 1, 4, 4), reals(2, 1, 4, 4)), /must have \[2, 2/],
    [multiHead(memory, memory, undefined, wholes('int32', [4, 3, 2], 1, 1)), /the mask/],
    [changed(3, undefined, undefined), /past/],
    [changed(3, reals(2, 2, 2, WIDTH), reals(2, 2, 2, WIDTH)), /past/],
    [changed(1, reals(1, 2, 2 * WIDTH), reals(1, 2, 2 * WIDTH)), /must have/],
    [rotary(wholes('int64', [2, 1], 0, 3)), /must have/],
    [rotary(wholes('int64', [2, 3], -1, -1)), /index|indices/],
    [rotary(ints(0), { num_heads: 1, rotary_embedding_dim: 4 }), /must have/],
  ]);
});
