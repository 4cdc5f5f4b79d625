// A model's file is untrusted. Each case shares its instance with a good model, and must leave no trace.
const { encode, ints, modelFile, modelProto, node, tensor } = require('./support/files.cjs');
const { floats, listed, scalar, SUM } = require('./support/plain.cjs');
const { bytesInUse, withSession } = require('./support/shared-instance.cjs');

const x = floats(1, 2, 3);
const runSum = () => withSession(modelFile(SUM), async (run) => listed(await run({ x })));

let idle;
beforeAll(async () => {
  await runSum();
  idle = bytesInUse();
});

afterEach(async () => {
  expect(await runSum()).toEqual({ y: [11, 22, 33] });
  expect(bytesInUse()).toBe(idle);
});

const loading = (file) => withSession(file, () => 'loaded');
const running = (model, feeds = {}) => withSession(modelFile(model), (run) => run(feeds));
const withNodes = (...nodes) => ({ ...SUM, nodes });

function altered(alter, model = SUM) {
  const proto = modelProto(model);
  alter(proto);
  return encode(proto);
}

describe('a model that we cannot run', () => {
  test('is refused at load, by one error that lists all that we lack', async () => {
    const model = {
      inputs: { x: 'float32', text: 'float32', flag: 'bool' },
      weights: { brain: floats(1) },
      nodes: [
        node('Frobnicate', 'x', 'a'),
        node('Frobnicate', 'a', 'b'),
        node('org.example.Relu', 'x', 'c'),
        node('Relu', 'x', 'd', { slope: 2 }),
        node('Cast', 'x', 'e', { to: 14 }),
        node('Not', 'x', 'f'),
        node('DepthToSpace', 'x', 'g', { blocksize: 2, mode: 'XYZ' }),
        node('Concat', ['x', 'x'], 'h'),
        node('If', 'flag', 'y', {
          then_branch: { nodes: [node('Hidden', 'x', 'i')], outputs: { i: 'float32' } },
          else_branch: { nodes: [node('Relu', 'x', 'j')], outputs: { j: 'float32' } },
        }),
      ],
      outputs: { y: 'float32' },
    };
    const file = altered(({ graph }) => {
      graph.input[1].type.tensorType.elemType = 8;
      graph.initializer[0].dataType = 16;
    }, model);
    const { message } = await loading(file).catch((error) => error);
    expect(message.split('\n')).toEqual([
      'tfjs-wasm-kernels cannot run this model. It lacks:',
      '- inputs of string, in "text"',
      '- weights of bfloat16, in "brain"',
      '- the op Frobnicate, in node "Frobnicate of a" and 1 more',
      '- the op org.example.Relu, in node "Relu of c"',
      '- Relu with the attribute slope, in node "Relu of d"',
      '- Cast with to = complex64, in node "Cast of e"',
      '- Not with float32 as its input 0, in node "Not of f"',
      '- DepthToSpace with mode = "XYZ", in node "DepthToSpace of g"',
      '- Concat without the attribute axis, in node "Concat of h"',
      '- the op Hidden, in node "Hidden of i"',
    ]);
  });

  test.each([6, 1000])('may be of opset %d', async (opset) => {
    await expect(loading(modelFile({ ...SUM, opset }))).rejects.toThrow(`- opset ${opset}, which`);
  });
});

describe('what is no model', () => {
  test.each([
    ['', 'it is empty'],
    ['\ufeff\n<!DOCTYPE html><title>Not found</title>', 'it is an HTML or XML page'],
    ['<h1>Not found</h1>', 'it is HTML or XML'],
    ['version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 9\n', 'Git LFS pointer'],
    ['{ "error": "Invalid credentials" }', 'it is JSON'],
    ['PK\x03\x04', 'it is a zip archive'],
    ['Entry not found', 'The file is no whole ONNX model'],
  ])('is named: %j', async (text, message) => {
    await expect(loading(new TextEncoder().encode(text))).rejects.toThrow(message);
  });

  test('may be a file that is cut short anywhere', async () => {
    const file = altered((proto) => proto.opsetImport.pop());
    for (let length = 1; length < file.length; length++) {
      await expect(loading(file.slice(0, length))).rejects.toThrow('no whole ONNX model');
    }
  });
});

describe('a graph', () => {
  const branch = (name) => ({ nodes: [node('Neg', name, 'z')], outputs: { z: 'float32' } });
  const choosing = { then_branch: branch('y'), else_branch: branch('x') };

  test.each([
    ['a cycle', [node('Add', ['x', 'y'], 'a'), node('Relu', 'a', 'y')], 'is part of a cycle'],
    ['a node that reads itself', [node('Relu', 'y', 'y')], '"y" is part of a cycle'],
    ['a cycle through a branch', [node('If', 'x', 'y', choosing)], '"y" is part of a cycle'],
    ['a name that nothing writes', [node('Relu', 'lost', 'y')], 'nothing writes "lost"'],
    ['an output that nothing writes', [], 'nothing writes "y"'],
    ['two writers', [node('Relu', 'x', 'y'), node('Neg', 'x', 'y')], 'two nodes write "y"'],
    ['a node that writes a weight', [node('Relu', 'x', 'w')], 'two values are named "w"'],
    ['too few inputs', [node('Add', 'x', 'y')], 'Add without its input 1'],
    ['too many inputs', [node('Relu', ['x', 'x'], 'y')], 'Relu with its input 1'],
    ['too many outputs', [node('Relu', 'x', ['y', 'z'])], 'Relu with its output 1'],
  ])('with %s is refused', async (_, nodes, message) => {
    await expect(loading(modelFile(withNodes(...nodes)))).rejects.toThrow(message);
  });

  test('with two inputs of one name is refused', async () => {
    const file = altered(({ graph }) => graph.input.push(graph.input[0]));
    await expect(loading(file)).rejects.toThrow('two values are named "x"');
  });

  test('with a Constant that holds nothing is refused', async () => {
    const model = withNodes(node('Constant', [], 'y', { value: x }));
    const file = altered(({ graph }) => delete graph.node[0].attribute[0].t, model);
    await expect(loading(file)).rejects.toThrow('attribute value that is no tensor');
  });

  test.each([[[4]], [[2]], [[2 ** 30]], [[2 ** 40, 2 ** 40]], [[-1, -3]]])(
    'with a weight of three values and the shape %j is refused',
    async (dims) => {
      const file = altered(({ graph }) => (graph.initializer[0].dims = dims));
      await expect(loading(file)).rejects.toThrow(/"w" has the shape .*, but 3 elements/);
    },
  );

  test('that is nested too deeply is refused', async () => {
    let graph = branch('x');
    for (let depth = 0; depth < 40; depth++) {
      const nodes = [node('If', 'x', 'z', { then_branch: graph, else_branch: branch('x') })];
      graph = { nodes, outputs: { z: 'float32' } };
    }
    await expect(loading(modelFile({ ...SUM, ...graph }))).rejects.toThrow('nested too deeply');
  });

  test('of millions of empty names is refused', async () => {
    const names = Buffer.alloc(2 ** 22, Buffer.of(0x0a, 0));
    const headers = Buffer.of(0x3a, 0x85, 0x80, 0x80, 2, 0x0a, 0x80, 0x80, 0x80, 2);
    const file = new Uint8Array(Buffer.concat([headers, names]));
    await expect(loading(file)).rejects.toThrow('more than 2000000 messages and names');
  });

  test('may be a chain of 20,000 nodes, in reverse', async () => {
    const nameOf = (i) => (i === 0 ? 'x' : i === 20_000 ? 'y' : `v${i}`);
    const nodes = Array.from({ length: 20_000 }, (_, i) =>
      node('Identity', nameOf(i), nameOf(i + 1)),
    );
    expect(listed(await running({ ...SUM, nodes: nodes.reverse() }, { x }))).toEqual({
      y: [1, 2, 3],
    });
  });
});

describe('functions', () => {
  const call = (level, from, to) => node(`local.F${level}`, from, to);
  const defining = (bodies) =>
    altered(
      (proto) => {
        const port = { domain: 'local', input: ['a'], output: ['c'] };
        proto.functions = bodies.map((nodes, level) => ({
          ...port,
          name: `F${level}`,
          node: nodes,
        }));
      },
      withNodes(call(bodies.length - 1, 'x', 'y')),
    );
  const doubling = (levels, innermost) =>
    defining([
      innermost,
      ...Array.from({ length: levels }, (_, i) => [call(i, 'a', 'b'), call(i, 'b', 'c')]),
    ]);

  test('that call themselves are refused', async () => {
    await expect(loading(defining([[call(0, 'a', 'c')]]))).rejects.toThrow('more than 64 deep');
  });

  test('that stand for 2^40 nodes are refused', async () => {
    await expect(loading(doubling(40, [node('Neg', 'a', 'c')]))).rejects.toThrow('200000 nodes');
  });

  test('that stand for gigabytes of constants are refused', async () => {
    const constant = node('Constant', [], 'c', { value: tensor('float32', [1 << 18], () => 1) });
    await expect(loading(doubling(14, [constant]))).rejects.toThrow('functions expand by more');
  });
});

describe('a loop that never ends', () => {
  const looping = (nodes, { state = 'x', before = [] } = {}) =>
    withNodes(
      ...before,
      node('Loop', ['', '', state], 'last', {
        body: {
          inputs: { turn: 'int64', going: 'bool', state: 'float32' },
          nodes,
          outputs: { goesOn: 'bool', next: 'float32' },
        },
      }),
      state === 'x'
        ? node('Neg', 'last', 'y')
        : node('ConcatFromSequence', 'last', 'y', { axis: 0 }),
    );
  const always = node('Identity', 'going', 'goesOn');

  test('is ended', async () => {
    const model = looping([always, node('Identity', 'state', 'next')]);
    await expect(running(model, { x })).rejects.toThrow('may go round 100000 times at most');
  });

  test('is ended where each turn depends on data', async () => {
    const model = looping([
      node('Equal', ['state', 'x'], 'goesOn'),
      node('Identity', 'state', 'next'),
    ]);
    const feeds = { x: floats(1) };
    await expect(running({ ...model, inputs: { x: 'float32' } }, feeds)).rejects.toThrow(
      '5000 shapes and branches',
    );
  });

  test('is ended sooner if its body is long', async () => {
    const nameOf = (i) => (i === 0 ? 'state' : i === 1000 ? 'next' : `v${i}`);
    const chain = Array.from({ length: 1000 }, (_, i) =>
      node('Identity', nameOf(i), nameOf(i + 1)),
    );
    await expect(running(looping([always, ...chain]), { x })).rejects.toThrow('1000000 nodes');
  });

  test.each([
    ['grows', node('SequenceInsert', ['state', 'x'], 'next'), '1000000 nodes'],
    ['nests', node('SequenceConstruct', ['state', 'state'], 'next'), 'cannot hold another'],
  ])('is ended if a sequence %s', async (_, step, message) => {
    const model = looping([always, step], {
      state: 'list',
      before: [node('SequenceEmpty', [], 'list')],
    });
    await expect(running(model, { x })).rejects.toThrow(message);
  });
});

describe.each([
  ['has too many elements', 2 ** 20, 2 ** 20, /no tensor can have|is computed only from/],
  ['does not fit the heap', 2 ** 15, 2 ** 15 + 2 ** 14, /out of memory/],
])('a tensor that %s', (_, rows, columns, message) => {
  const weights = {
    shape: ints(rows, columns),
    one: scalar('float32', 1),
    size: scalar('float32', rows * columns),
  };

  test.each([
    ['ConstantOfShape', ['shape']],
    ['Expand', ['one', 'shape']],
    ['Range', ['one', 'size', 'one']],
  ])('is not made by %s', async (op, inputs) => {
    const model = { weights, nodes: [node(op, inputs, 'y')], outputs: { y: 'float32' } };
    await expect(running(model)).rejects.toThrow(message);
  });
});

test('a range with a step of 0 is refused', async () => {
  const weights = { zero: scalar('int64', 0), one: scalar('int64', 1) };
  const model = {
    weights,
    nodes: [node('Range', ['zero', 'one', 'zero'], 'y')],
    outputs: { y: 'int64' },
  };
  await expect(running(model)).rejects.toThrow('Range node "Range of y"');
});
