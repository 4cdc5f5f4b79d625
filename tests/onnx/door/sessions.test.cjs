// The sessions of /onnx, with the proxy and without. Where the behaviour is the peer's own, it is asked too.
/* global failureOf */
const { mkdtempSync, rmSync, writeFileSync } = require('node:fs');
const { tmpdir } = require('node:os');
const { join } = require('node:path');
const { modelFile, node, tensor } = require('../support/files.cjs');
const { useOurs, useThePeer } = require('./support/processes.cjs');
const { sumAndProduct, withExternalWeights } = require('./support/small-models.cjs');

const peer = useThePeer();
const floats = (dims, data) => ({ type: 'float32', dims, array: 'Float32Array', data });
const [SUM, PRODUCT] = [floats([1, 2], [11, 22]), floats([1, 2], [10, 40])];

const external = withExternalWeights('weights.bin');
const folder = mkdtempSync(join(tmpdir(), 'sessions-'));
const [modelPath, weightsPath] = ['model.onnx', 'weights.bin'].map((name) => join(folder, name));
writeFileSync(modelPath, external.model);
writeFileSync(weightsPath, external.weights);
afterAll(() => rmSync(folder, { recursive: true }));

async function runOnce({ InferenceSession, Tensor }, model, options, ...rest) {
  const session = await InferenceSession.create(model, options);
  return session.run({ x: new Tensor('float32', [1, 2], [1, 2]) }, ...rest);
}

describe.each([false, true])('with env.wasm.proxy = %s', (proxy) => {
  const ours = useOurs({ proxy });

  /** Resolves to what both give, which must be the same. */
  async function onBoth(...all) {
    const result = await ours(...all);
    expect(result).toEqual(await peer(...all));
    return result;
  }

  test('a run gives every output, or those that are listed', async () => {
    expect(await onBoth(runOnce, sumAndProduct, {})).toEqual({ sum: SUM, product: PRODUCT });
    for (const fetches of [['product'], { product: null }]) {
      expect(await onBoth(runOnce, sumAndProduct, {}, fetches)).toEqual({ product: PRODUCT });
    }
  });

  test('a model may be part of a buffer', async () => {
    const program = async ({ InferenceSession }, model) => {
      const { buffer } = Uint8Array.of(255, ...model, 255);
      return (await InferenceSession.create(buffer, 1, model.length)).outputNames;
    };
    expect(await onBoth(program, sumAndProduct)).toEqual(['sum', 'product']);
  });

  // The peer hands such a tensor back unfilled, so it is no reference here.
  test('a tensor that is brought for an output is filled and returned', async () => {
    const program = async ({ InferenceSession, Tensor }, model) => {
      const session = await InferenceSession.create(model);
      const feeds = { x: new Tensor('float32', [1, 2], [1, 2]) };
      const sum = new Tensor('float32', [0, 0], [1, 2]);
      const results = await session.run(feeds, { sum, product: null });
      const misfit = await failureOf(session.run(feeds, { sum: new Tensor('float32', [0, 0]) }));
      return { ...results, isSame: results.sum === sum, misfit };
    };
    expect(await ours(program, sumAndProduct)).toEqual({
      sum: SUM,
      product: PRODUCT,
      isSame: true,
      misfit: 'Output "sum" is float32 of [1,2], but its tensor is float32 of [2]',
    });
  });

  async function metadataOf({ InferenceSession }, model, options) {
    const session = await InferenceSession.create(model, options);
    const { inputNames, outputNames, inputMetadata, outputMetadata } = session;
    return { inputNames, outputNames, inputMetadata, outputMetadata };
  }

  test.each([[['batch', 3]], [[0, 3]], [[]], [undefined]])(
    "the metadata of the shape %j is the peer's",
    async (shape) => {
      const port = { dtype: 'int64', shape };
      const model = modelFile({
        inputs: { z: port, a: port, w: { dtype: 'int64', shape: [] } },
        outputs: { y: port, b: port },
        weights: { w: tensor('int64', [], [1]) },
        nodes: [node('Add', ['z', 'w'], 'y'), node('Neg', 'a', 'b')],
      });
      expect(await onBoth(metadataOf, model, {})).toMatchObject({ inputNames: ['z', 'a'] });
    },
  );

  // The peer gives 4294967295, which is its -1 read as unsigned.
  test('an open size with no name is an empty string', async () => {
    const port = { dtype: 'float32', shape: ['', 3] };
    const model = modelFile({
      inputs: { x: port },
      outputs: { y: port },
      nodes: [node('Neg', 'x', 'y')],
    });
    expect((await ours(metadataOf, model, {})).inputMetadata[0].shape).toEqual(['', 3]);
  });

  test('freeDimensionOverrides fixes the sizes that it names', async () => {
    const options = { freeDimensionOverrides: { batch: 3, other: 1 } };
    const { inputMetadata } = await onBoth(metadataOf, sumAndProduct, options);
    expect(inputMetadata[0].shape).toEqual([3, 2]);
    await expect(ours(runOnce, sumAndProduct, options)).rejects.toThrow(
      /"x" takes the shape \[3, ?2]/,
    );
    await expect(
      ours(runOnce, sumAndProduct, { freeDimensionOverrides: { batch: -1 } }),
    ).rejects.toThrow('freeDimensionOverrides.batch is -1');
  });

  test.each([
    ['bytes', external.weights],
    ['a buffer', external.weights.buffer],
    ['a path', weightsPath],
  ])('externalData takes %s', async (_, data) => {
    for (const path of ['weights.bin', './weights.bin']) {
      const options = { externalData: [{ path, data }] };
      expect(await onBoth(runOnce, external.model, options)).toMatchObject({ sum: SUM });
    }
  });

  test('externalData takes a Blob, and a string that is both name and place', async () => {
    const program = async ({ InferenceSession, Tensor }, { model, weights }, folder) => {
      process.chdir(folder);
      const sums = [];
      for (const file of [{ path: 'weights.bin', data: new Blob([weights]) }, 'weights.bin']) {
        const session = await InferenceSession.create(model, { externalData: [file] });
        sums.push((await session.run({ x: new Tensor('float32', [1, 2], [1, 2]) })).sum);
      }
      return sums;
    };
    expect(await onBoth(program, external, folder)).toEqual([SUM, SUM]);
  });

  test('external data is found beside a path, and asked for with bytes', async () => {
    expect(await ours(runOnce, modelPath, {})).toMatchObject({ sum: SUM });
    await expect(ours(runOnce, external.model, {})).rejects.toThrow(
      'Give that file in externalData',
    );
  });

  test('release ends one session, after the runs that it has begun', async () => {
    const program = async ({ InferenceSession, Tensor }, model) => {
      const [first, second] = await Promise.all(
        [model, model].map((each) => InferenceSession.create(each)),
      );
      const feeds = { x: new Tensor('float32', [1, 2], [1, 2]) };
      const [begun] = await Promise.all([first.run(feeds), first.release()]);
      await first.release();
      return [await failureOf(first.run(feeds)), (await second.run(feeds)).sum, begun.sum];
    };
    expect(await ours(program, sumAndProduct)).toEqual([
      'This session has been released',
      SUM,
      SUM,
    ]);
  });

  test('overlapping runs each see their feeds as they were', async () => {
    const program = async ({ InferenceSession, Tensor }, model) => {
      const session = await InferenceSession.create(model);
      const shared = new Float32Array(new SharedArrayBuffer(64));
      const runs = [1, 2, 3].map((rows) => {
        const data = shared.fill(rows).subarray(1, 1 + 2 * rows);
        return session.run({ x: new Tensor('float32', data, [rows, 2]) });
      });
      return (await Promise.all(runs)).map(({ sum }) => sum.data.join());
    };
    expect(await ours(program, sumAndProduct)).toEqual([
      '11,21',
      '12,22,12,22',
      '13,23,13,23,13,23',
    ]);
  });

  test.each([
    ['float16', [0.5, -2, 65504]],
    ['bool', [1, 0, 1]],
    ['uint8', [0, 7, 255]],
    ['int64', [-(2 ** 31), 0, 2 ** 31 - 1]],
    ['float32', []],
  ])("tensors of %s with %j come back in the peer's arrays", async (dtype, values) => {
    const model = modelFile({
      inputs: { x: dtype },
      outputs: { y: dtype },
      nodes: [node('Concat', ['x', 'x'], 'y', { axis: 0 })],
    });
    const program = async ({ InferenceSession, Tensor }, model, dtype, values) => {
      const x = new Tensor(dtype, values);
      return { ...(await (await InferenceSession.create(model)).run({ x })), x };
    };
    const { x, y } = await onBoth(program, model, dtype, values);
    expect([x.data, y.data]).toEqual([values, [...values, ...values]]);
  });

  test('a scalar input takes one element, of any rank', async () => {
    const model = modelFile({
      inputs: { x: { dtype: 'float32', shape: [] } },
      outputs: { y: 'float32' },
      nodes: [node('Neg', 'x', 'y')],
    });
    const program = async ({ InferenceSession, Tensor }, model, values, dims) =>
      (await InferenceSession.create(model)).run({ x: new Tensor('float32', values, dims) });
    for (const dims of [[], [1], [1, 1]]) {
      expect(await onBoth(program, model, [3], dims)).toEqual({ y: floats(dims, [-3]) });
    }
    await expect(ours(program, model, [3, 4], [2])).rejects.toThrow(
      '"x" takes a scalar, but got the shape [2]',
    );
  });

  test('a feed may come from another copy of onnxruntime-common', async () => {
    const program = async ({ InferenceSession, Tensor }, model) => {
      const x = new (require('onnxruntime-common').Tensor)('float32', [1, 2], [1, 2]);
      const { sum } = await (await InferenceSession.create(model)).run({ x });
      return [x instanceof Tensor, sum instanceof Tensor, sum];
    };
    expect(await ours(program, sumAndProduct)).toEqual([false, true, SUM]);
  });

  test('a bad feed is named, and the next run works', async () => {
    const program = async ({ InferenceSession, Tensor }, model) => {
      const session = await InferenceSession.create(model);
      const [x, disposed] = [0, 1].map(() => new Tensor('float32', [1, 2], [1, 2]));
      disposed.dispose();
      const bad = [
        {},
        { x, y: null },
        { x: x.data },
        { x: disposed },
        { x: new Tensor('int32', [1, 2], [1, 2]) },
        { x: x.reshape([2, 1]) },
      ];
      const failures = await Promise.all(bad.map((feeds) => failureOf(session.run(feeds))));
      return [...failures, (await session.run({ x })).sum];
    };
    expect(await ours(program, sumAndProduct)).toEqual([
      "input 'x' is missing in 'feeds'.",
      'The feeds have the unknown "y". The model takes "x"',
      'Input "x" takes a Tensor of float32, but got no Tensor',
      'Input "x" takes a Tensor of float32, but got one that has been disposed',
      'Input "x" takes a Tensor of float32, but got one of int32',
      expect.stringMatching(/^Input "x" takes the shape \[batch, ?2], but got \[2, ?1]/),
      SUM,
    ]);
  });

  test('a model that cannot run is refused, and the next one loads', async () => {
    const lacking = modelFile({
      inputs: { x: 'float32' },
      outputs: { y: 'float32' },
      nodes: [node('Unheard', 'x', 'y')],
    });
    await expect(ours(runOnce, lacking, {})).rejects.toThrow('the op Unheard');
    await expect(ours(runOnce, join(folder, 'none.onnx'), {})).rejects.toThrow(
      /Could not read .*none/,
    );
    expect(await ours(runOnce, sumAndProduct, {})).toMatchObject({ sum: SUM });
  });

  test('a list of providers needs wasm or cpu', async () => {
    for (const executionProviders of [[], ['wasm'], [{ name: 'cpu' }], ['cuda', 'wasm']]) {
      expect(await onBoth(runOnce, sumAndProduct, { executionProviders })).toMatchObject({
        sum: SUM,
      });
    }
    for (const executionProviders of [['webgpu'], ['webgl', { name: 'webnn' }]]) {
      await expect(ours(runOnce, sumAndProduct, { executionProviders })).rejects.toThrow(
        'no available backend',
      );
    }
  });

  test('a run whose options say to terminate fails, as on the peer', async () => {
    for (const side of [ours, peer]) {
      await expect(side(runOnce, sumAndProduct, {}, { terminate: true })).rejects.toThrow(
        /terminat/,
      );
    }
  });
});
