// The code in the README and in docs/, under strict TypeScript and the installed package's types.
const { mkdirSync, readdirSync, readFileSync, symlinkSync } = require('node:fs');
const { join, relative } = require('node:path');
const ts = require('typescript');
const { app, checkout, writeFiles } = require('./support/project.cjs');

const PAGES = ['README.md', ...readdirSync(join(checkout, 'docs')).map((name) => `docs/${name}`)];

/** The snippets are JavaScript, which cannot give a parameter its type. */
const UNTYPED_PARAMETER = 7006;

/** What a `ts` snippet may use without making it. Unlike a `js` snippet, it is never run. */
const GIVEN = `import * as tf from '@tensorflow/tfjs';
  declare const optimizer: tf.Optimizer;
  declare const loss: (x: tf.Tensor, y: tf.Tensor) => tf.Scalar;\n`;

/** What the docs promise in their prose, and that the types are not `any`. */
const IN_PROSE = `import * as core from '@tensorflow/tfjs-core';
  import * as tf from '@tensorflow/tfjs';
  import 'tfjs-wasm-kernels';
  import { load } from 'tfjs-wasm-kernels/module';

  for (const memory of [core.memory(), tf.memory()]) {
    const counts: number[] = [memory.numBytesInHeap, memory.numBytesInHeapAllocated, memory.numBytes];
    // @ts-expect-error There is no such field.
    memory.numBytesInHead;
  }
  const { readTensor, toPixels } = await load();
  const { data, width, height } = toPixels(1, new ImageData(1, 1));
  new ImageData(data, width, height);
  new Blob([data, readTensor(1)]);
  const transferable: ArrayBuffer = readTensor(1).buffer;
  // @ts-expect-error The values are numbers.
  readTensor(1)[0].length;
  tf.tensor(readTensor(1));
  const sums: number[] = [1, 2].map(readTensor).map((values) => values[0] + values[1]);
  const wide: bigint = readTensor<'int64'>(1)[0];
  const bits: Uint16Array = readTensor<'float16'>(1);`;

/** A snippet that starts with an import begins a program, and any other continues one. */
function programsOf(page) {
  const blocks = readFileSync(join(checkout, page), 'utf8').matchAll(/^```([jt]s)\n(.*?)^```/gms);
  const programs = [];
  for (const [, language, code] of blocks) {
    if (code.startsWith('import ') || programs.length === 0) {
      programs.push(language === 'ts' ? GIVEN : '');
    }
    programs[programs.length - 1] += code;
  }
  return programs.map((code, index) => [`${page}.${index + 1}.mts`, code]);
}

const folder = app('snippet-types');
const files = {
  ...Object.fromEntries(PAGES.filter((page) => page.endsWith('.md')).flatMap(programsOf)),
  'prose.mts': IN_PROSE,
};

beforeAll(() => {
  writeFiles(folder, files);
  mkdirSync(join(folder, 'node_modules'));
  for (const name of ['@vladmandic', '@types', 'sharp']) {
    symlinkSync(join(checkout, 'node_modules', name), join(folder, 'node_modules', name));
  }
});

function describeError({ file, start, messageText }) {
  const message = ts.flattenDiagnosticMessageText(messageText, '\n');
  if (!file) return message;
  const line = file.text.split('\n')[file.getLineAndCharacterOfPosition(start).line];
  return `${relative(folder, file.fileName)}: ${line.trim()}\n${message}`;
}

/** These get a program of their own, so that the rest compile without Node's types. */
const needsNode = (name) => /from '(node:|sharp')/.test(files[name]);
const forNode = Object.keys(files).filter(needsNode);
const forAnyHost = Object.keys(files).filter((name) => !needsNode(name));

test('the snippets are found', () => {
  expect(forAnyHost).toEqual(expect.arrayContaining(['README.md.2.mts', 'docs/cwrap.md.1.mts']));
  expect(forNode).toContain('docs/migrating.md.2.mts');
});

test.each([
  ['any host', 'nodenext', 'nodenext', forAnyHost, []],
  ['any host', 'preserve', 'bundler', forAnyHost, []],
  ['Node', 'nodenext', 'nodenext', forNode, ['node']],
])('every snippet for %s compiles under %s', (_, module, moduleResolution, names, types) => {
  const typeRoots = ['node_modules/@types'];
  const settings = { module, moduleResolution, strict: true, target: 'es2022', types, typeRoots };
  const program = ts.createProgram(
    names.map((name) => join(folder, name)),
    ts.convertCompilerOptionsFromJson(settings, folder).options,
  );
  // The snippets and our declarations. Other packages are links, and lie outside the project.
  const errors = program
    .getSourceFiles()
    .filter(({ fileName }) => fileName.startsWith(app()))
    .flatMap((file) => ts.getPreEmitDiagnostics(program, file))
    .filter(({ code }) => code !== UNTYPED_PARAMETER);
  expect(errors.map(describeError)).toEqual([]);
});
