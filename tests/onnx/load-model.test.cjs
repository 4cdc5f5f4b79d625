// loadModel: where files come from, and what a model offers.
const { once } = require('node:events');
const fs = require('node:fs');
const { createServer } = require('node:http');
const { tmpdir } = require('node:os');
const { dirname, join } = require('node:path');
const { pathToFileURL } = require('node:url');
const v8 = require('node:v8');
const vm = require('node:vm');
const { gzipSync } = require('node:zlib');
const { encode, modelFile, modelProto, node, tensor } = require('./support/files.cjs');
const { load, withModel } = require('./support/models.cjs');
const { floats, listed, runOnce, scalar, SUM } = require('./support/plain.cjs');

const x = floats(1, 2, 3);
const RIGHT = { y: [11, 22, 33] };
const WHOLE = modelFile(SUM);
const WEIGHTS = new Uint8Array(SUM.weights.w.data.buffer);

/** The sum, with each weight in the place that its record of entries gives. */
function withExternal(...places) {
  const names = places.map((_, i) => `w${i}`);
  const proto = modelProto({
    ...SUM,
    weights: names.map((name) => [name, SUM.weights.w]),
    nodes: [node('Sum', ['x', ...names], 'y')],
  });
  places.forEach((place, i) => {
    const externalData = Object.entries(place).map(([key, value]) => ({ key, value: `${value}` }));
    Object.assign(proto.graph.initializer[i], { rawData: null, dataLocation: 1, externalData });
  });
  return encode(proto);
}

const SPLIT = withExternal({ location: 'weights.bin' });

let folder, server, origin, routes, requested;

beforeAll(async () => {
  server = createServer((request, response) => {
    requested.push(request.url);
    const route = routes[request.url];
    if (typeof route === 'function') route(response);
    else if (route) response.end(route);
    else response.writeHead(404).end();
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  origin = `http://127.0.0.1:${server.address().port}`;
});
afterAll(() => server.close().closeAllConnections());

beforeEach(() => {
  folder = fs.mkdtempSync(join(tmpdir(), 'load-model-'));
  [routes, requested] = [{}, []];
});
afterEach(() => fs.rmSync(folder, { recursive: true }));

function place(name) {
  fs.mkdirSync(dirname(join(folder, name)), { recursive: true });
  return join(folder, name);
}

function write(name, bytes) {
  fs.writeFileSync(place(name), bytes);
  return place(name);
}

function link(name, target) {
  fs.symlinkSync(target, place(name));
  return place(name);
}

describe('a model', () => {
  test.each([
    ['a path', () => write('model.onnx', WHOLE)],
    ['a file: URL', () => pathToFileURL(write('a model.onnx', WHOLE))],
    ['a URL', () => `${origin}/model.onnx`],
    ['a view into a buffer', () => Buffer.concat([Buffer.of(9), WHOLE]).subarray(1)],
    ['an ArrayBuffer', () => WHOLE.slice().buffer],
    ['a Blob', () => new Blob([WHOLE])],
  ])('loads from %s', async (_, source) => {
    routes['/model.onnx'] = WHOLE;
    expect(await runOnce(source(), { x })).toEqual(RIGHT);
  });

  test('that is not there is named', async () => {
    await expect(load(place('none.onnx'))).rejects.toThrow(/Could not read .*none.onnx: ENOENT/);
    await expect(load(`${origin}/none`)).rejects.toThrow('/none: the server answered 404');
    await expect(load(undefined)).rejects.toThrow('a URL, a path or bytes, but got undefined');
    routes['/empty'] = (response) => response.writeHead(204).end();
    await expect(load(`${origin}/empty`)).rejects.toThrow('it is empty');
  });

  test("lists its inputs and outputs in the file's order", () => {
    const file = modelFile({
      inputs: { z: { dtype: 'float32', shape: ['batch', 3, '', -1] }, a: 'int64' },
      nodes: [node('IsNaN', 'z', 'y')],
      outputs: { y: { dtype: 'bool', shape: ['batch', 3, '', ''] }, a: 'int64' },
    });
    return withModel(file, ({ inputs, outputs, info }) => {
      const [a, shape] = [{ name: 'a', dtype: 'int64', shape: undefined }, ['batch', 3, '', '']];
      expect(inputs).toEqual([{ name: 'z', dtype: 'float32', shape }, a]);
      expect(outputs).toEqual([{ name: 'y', dtype: 'bool', shape }, a]);
      expect(info).toMatchObject({ build: globalThis.TEST_BUILD, threads: 1 });
    });
  });

  test('gives the time of each step, on new plans and on old', () => {
    const nodes = [
      node('MatMul', ['x', 'x'], 'a'),
      node('NonZero', 'a', 'b'),
      node('Neg', 'b', 'y'),
    ];
    const file = modelFile({ inputs: { x: 'float32' }, nodes, outputs: { y: 'int64' } });
    const feeds = { x: tensor('float32', [2, 2], [1, 0, 0, 1]) };
    return withModel(file, ({ profile, run }) => {
      const [first, second] = [profile(feeds), profile(feeds)];
      expect(first[0].step).toMatch(/MatMul/);
      expect(second.map(({ step }) => step)).toEqual(first.map(({ step }) => step));
      for (const { ms } of second) expect(ms).toBeGreaterThanOrEqual(0);
      expect(() => profile({})).toThrow('The feeds lack "x"');
      expect(listed(run(feeds))).toEqual({ y: [0n, -1n, 0n, -1n] });
    });
  });

  test('that is disposed throws, and leaves its results and other models alone', async () => {
    const [model, other] = [await load(WHOLE), await load(WHOLE)];
    const results = model.run({ x });
    model.dispose();
    model.dispose();
    expect(() => model.run({ x })).toThrow('This model has been disposed');
    expect(() => model.profile({ x })).toThrow('This model has been disposed');
    expect([results, other.run({ x })].map(listed)).toEqual([RIGHT, RIGHT]);
    other.dispose();
  });

  test('lets go of the bytes of its file', async () => {
    v8.setFlagsFromString('--expose-gc');
    const branch = { nodes: SUM.nodes, outputs: SUM.outputs };
    let file = modelFile({
      ...SUM,
      inputs: { x: 'float32', flag: 'bool' },
      nodes: [node('If', 'flag', 'z', { then_branch: branch, else_branch: branch })],
      outputs: { z: 'float32' },
    });
    const kept = new WeakRef(file.buffer);
    const model = await load(file);
    file = undefined;
    await new Promise(setImmediate);
    vm.runInNewContext('gc')();
    expect(kept.deref()).toBe(file);
    expect(listed(model.run({ x, flag: scalar('bool', 1) }))).toEqual({ z: RIGHT.y });
    model.dispose();
  });
});

describe('external data', () => {
  test('is found beside a path, at any offset, and in a folder below', async () => {
    write('weights.bin', Buffer.concat([Buffer.of(7), WEIGHTS, Buffer.of(7), WEIGHTS]));
    write('below/more.bin', WEIGHTS);
    const file = withExternal(
      { location: 'weights.bin', offset: 1, length: 12 },
      { location: './weights.bin', offset: 14 },
      { location: 'below/more.bin' },
    );
    expect(await runOnce(write('model.onnx', file), { x })).toEqual({ y: [31, 62, 93] });
  });

  test('is found beside a URL, and fetched once', async () => {
    const locations = ['a #1?.bin', './a #1?.bin', './/a #1?.bin'];
    routes['/m/model.onnx?v=2'] = withExternal(...locations.map((location) => ({ location })));
    routes['/m/a%20%231%3F.bin'] = WEIGHTS;
    expect(await runOnce(`${origin}/m/model.onnx?v=2`, { x })).toEqual({ y: [31, 62, 93] });
    expect(requested).toEqual(Object.keys(routes));
  });

  test.each([
    ['bytes, in a record', () => ({ 'weights.bin': WEIGHTS })],
    ['a path, in a record', () => ({ './weights.bin': write('other.bin', WEIGHTS) })],
    ['a Blob, in a list', () => [{ path: 'weights.bin', data: new Blob([WEIGHTS]) }]],
    ['a URL, in a list', () => [{ path: 'weights.bin', data: `${origin}/other` }]],
  ])('may be given as %s', async (_, given) => {
    routes['/other'] = WEIGHTS;
    expect(await runOnce(SPLIT, { x }, { externalData: given() })).toEqual(RIGHT);
  });

  test('that is missing is named', async () => {
    const inline = `data:;base64,${Buffer.from(SPLIT).toString('base64')}`;
    for (const source of [SPLIT, inline])
      await expect(load(source)).rejects.toThrow(
        'in "weights.bin". Give that file in externalData',
      );
    await expect(load(write('model.onnx', SPLIT))).rejects.toThrow(/weights.bin: ENOENT/);
    routes['/model.onnx'] = SPLIT;
    await expect(load(`${origin}/model.onnx`)).rejects.toThrow(
      'weights.bin: the server answered 404',
    );
    const inherited = withExternal({ location: 'constructor' });
    await expect(load(inherited, { externalData: {} })).rejects.toThrow('Give that file');
  });

  test.each([
    ['<!doctype html><title>Any address gets this</title>', 'an HTML or XML page'],
    ['version https://git-lfs.github.com/spec/v1\n', 'a Git LFS pointer'],
  ])('is not taken from %j', async (text, what) => {
    const externalData = { 'weights.bin': Buffer.from(text) };
    await expect(load(SPLIT, { externalData })).rejects.toThrow(`holds no weights: it is ${what}`);
  });

  test.each([{ offset: 1 }, { offset: -1 }, { offset: 'x' }, { length: 2 ** 40 }, { length: 8 }])(
    'at %j is not in its file',
    async (entries) => {
      const file = withExternal({ location: 'w', ...entries });
      await expect(load(file, { externalData: { w: WEIGHTS } })).rejects.toThrow('the tensor "w0"');
    },
  );

  test.each([
    ['a parent', () => '../weights.bin'],
    ['a detour', () => 'below/../../weights.bin'],
    ['a backslash', () => '..\\weights.bin'],
    ['an absolute path', () => place('weights.bin')],
    ['a URL', () => `${origin}/weights.bin`],
    ['a URL with no scheme', () => `${origin.slice('http:'.length)}/weights.bin`],
  ])("may not leave the model's folder by %s", async (_, location) => {
    write('weights.bin', (routes['/weights.bin'] = WEIGHTS));
    const file = (routes['/m/model.onnx'] = withExternal({ location: location() }));
    for (const source of [write('m/model.onnx', file), `${origin}/m/model.onnx`])
      await expect(load(source)).rejects.toThrow('lies outside its folder');
    expect(requested).toEqual(['/m/model.onnx']);
  });

  test('may not leave it by escaped dots', async () => {
    routes['/m/model.onnx'] = withExternal({ location: '%2e%2e/weights.bin' });
    await expect(load(`${origin}/m/model.onnx`)).rejects.toThrow('404');
    expect(requested[1]).toBe('/m/%252e%252e/weights.bin');
  });

  test('may not leave it by a link', async () => {
    const OUTSIDE = "is a link to a file outside the model's folder";
    link('m/weights.bin', write('m-private/weights.bin', WEIGHTS));
    link('m/below', '../m-private');
    await expect(load(write('m/model.onnx', SPLIT))).rejects.toThrow(OUTSIDE);
    const throughFolder = withExternal({ location: 'below/weights.bin' });
    await expect(load(write('m/other.onnx', throughFolder))).rejects.toThrow(OUTSIDE);
    await expect(load(link('m/linked.onnx', write('above.onnx', SPLIT)))).rejects.toThrow(OUTSIDE);
  });

  test('must be a regular file', async () => {
    write('weights.bin/inner', WEIGHTS);
    await expect(load(write('model.onnx', SPLIT))).rejects.toThrow('is no regular file');
  });

  test("is found through the links of Hugging Face's cache", async () => {
    write('blobs/1a', SPLIT);
    write('blobs/2b', WEIGHTS);
    link('snapshots/main/onnx/weights.bin', '../../../blobs/2b');
    const model = link('snapshots/main/onnx/model.onnx', '../../../blobs/1a');
    expect(await runOnce(model, { x })).toEqual(RIGHT);
  });
});

describe('onProgress', () => {
  async function progressOf(source) {
    const reports = [];
    const onProgress = (progress) => reports.push(progress);
    expect(await runOnce(source, { x }, { onProgress })).toEqual(RIGHT);
    return reports;
  }

  test('counts the bytes of all files', async () => {
    Object.assign(routes, { '/model.onnx': SPLIT, '/weights.bin': WEIGHTS });
    write('weights.bin', WEIGHTS);
    const sizes = [SPLIT.length, SPLIT.length + WEIGHTS.length];
    for (const source of [`${origin}/model.onnx`, write('model.onnx', SPLIT)])
      expect(await progressOf(source)).toEqual(
        sizes.map((size) => ({ loaded: size, total: size })),
      );
  });

  test.each([
    [
      'comes in chunks',
      (response) => response.write(WHOLE.subarray(0, 9), () => response.end(WHOLE.subarray(9))),
    ],
    [
      'is compressed',
      (response) => response.setHeader('content-encoding', 'gzip').end(gzipSync(WHOLE)),
    ],
  ])('has no total until the end of a file that %s', async (_, route) => {
    routes['/model.onnx'] = route;
    const reports = await progressOf(`${origin}/model.onnx`);
    expect(reports[0].total).toBeUndefined();
    expect(reports.at(-1)).toEqual({ loaded: WHOLE.length, total: WHOLE.length });
  });
});

describe('a signal', () => {
  const reason = new Error('No longer wanted');

  test('that has been aborted fetches nothing', async () => {
    const signal = AbortSignal.abort(reason);
    for (const source of [WHOLE, `${origin}/model.onnx`])
      await expect(load(source, { signal })).rejects.toBe(reason);
    expect(requested).toEqual([]);
  });

  test.each(['/model.onnx', '/weights.bin'])(
    'ends a download of %s that has stalled',
    async (path) => {
      const controller = new AbortController();
      routes['/model.onnx'] = SPLIT;
      routes[path] = (response) => response.write('a');
      const onProgress = ({ total }) => total || controller.abort(reason);
      const loading = load(`${origin}/model.onnx`, { signal: controller.signal, onProgress });
      await expect(loading).rejects.toBe(reason);
    },
  );
});
