// A decoder is cut into parts, of which only the attention needs a new plan for each token.
const { decoder, feedsAfter, mergedDecoder } = require('./support/decoder.cjs');
const { modelFile, node, tensor } = require('./support/files.cjs');
const { usePeer } = require('./support/peer.cjs');
const { bytesInUse, tensorsPlanned, withSession } = require('./support/shared-instance.cjs');

const peer = usePeer();

function expectClose(actual, expected) {
  for (const [name, { data, shape }] of Object.entries(expected)) {
    expect(actual[name].shape).toEqual(shape);
    const errors = Array.from(data, (value, i) => Math.abs(value - actual[name].data[i]));
    expect(Math.max(...errors)).toBeLessThan(1e-3);
  }
}

describe.each([
  ['a decoder', decoder],
  ['a decoder inside an If', mergedDecoder],
])('%s', (_, make) => {
  test("is cut, and gives the peer's results for any text after that", async () => {
    const file = modelFile(make());
    const texts = [
      [[1, 2, 3], [4], [5], [6], [7], [8], [9]],
      [[9], [8], [7, 6], [5], [4]],
    ];
    const [feeds, results, planned] = [[], [], []];
    await withSession(file, async (run) => {
      for (const text of texts) {
        for (const [i, tokens] of text.entries()) {
          const before = tensorsPlanned();
          feeds.push(feedsAfter(i > 0 ? results.at(-1) : undefined, ...tokens));
          results.push(await run(feeds.at(-1)));
          planned.push(tensorsPlanned() - before);
        }
      }
    });
    (await peer(file, ...feeds)).forEach((expected, i) => expectClose(results[i], expected));
    expect(planned[1]).toBeGreaterThan(300);
    expect(planned[6]).toBeLessThan(30);
  });
});

test('memory stays flat over 1,000 tokens, and is all freed', async () => {
  const file = modelFile(decoder());
  await withSession(file, (run) => run(feedsAfter(undefined, 0)));
  const [idle, sizes] = [bytesInUse(), []];
  await withSession(file, async (run) => {
    for (let token = 0, results; token < 1000; token++) {
      results = await run(feedsAfter(results, token));
      sizes.push(bytesInUse() - idle);
    }
  });
  expect(sizes[999]).toBeLessThan(1.2 * sizes[299]);
  expect(bytesInUse()).toBe(idle);
});

test('memory stays flat over 4,000 shapes, and is all freed', async () => {
  const file = modelFile({
    inputs: { x: 'float32' },
    weights: { w: tensor('float32', [4, 4], (i) => i / 16) },
    nodes: [
      node('MatMul', ['x', 'w'], 'a'),
      node('Softmax', 'a', 'b', { axis: 0 }),
      node('Add', ['a', 'b'], 'y'),
    ],
    outputs: { y: 'float32' },
  });
  const feedsOf = (i) => ({
    x: tensor('float32', [1 + (i % 80), 1 + Math.floor(i / 80), 4], () => 1),
  });
  await withSession(file, (run) => run(feedsOf(0)));
  const [idle, sizes] = [bytesInUse(), []];
  await withSession(file, async (run) => {
    for (let i = 0; i < 4000; i++) {
      await run(feedsOf(i));
      sizes.push(bytesInUse() - idle);
    }
  });
  expect(sizes[3999]).toBeLessThan(1.2 * sizes[1999]);
  expect(bytesInUse()).toBe(idle);
});
