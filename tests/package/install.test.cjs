// The ways to install the package, and what the tarball holds.
/* global probe */
const { cpSync, existsSync, readdirSync, readFileSync } = require('node:fs');
const { join } = require('node:path');
const { pathToFileURL } = require('node:url');
const { gzipSync } = require('node:zlib');
const builds = require('../../builds.json');
const { inNode } = require('./support/node.cjs');
const { BEST } = require('./support/outcomes.cjs');
const {
  app,
  checkout,
  createProject,
  run,
  runTool,
  scratch,
  tarball,
  writeFiles,
} = require('./support/project.cjs');

const CORE = '@tensorflow/tfjs-core';
/** Its code is bundled, so it is installed for its types alone. */
const COMMON = 'onnxruntime-common';
const INCUMBENT = '@tensorflow/tfjs-backend-wasm';

const installed = (...parts) => app('node_modules/tfjs-wasm-kernels', ...parts);
const filesOf = (folder) => readdirSync(folder, { recursive: true }).sort();

test('the tarball has the five binaries, the notices, one dependency and an optional peer', () => {
  expect(filesOf(installed()).filter((file) => file.endsWith('.wasm'))).toEqual(
    Object.values(builds)
      .map(({ file }) => `dist/${file}.wasm`)
      .sort(),
  );
  expect(readdirSync(installed()).sort()).toEqual([
    'LICENSE',
    'NOTICE',
    'README.md',
    'dist',
    'package.json',
  ]);
  const manifest = JSON.parse(readFileSync(installed('package.json')));
  expect(Object.keys(manifest.dependencies)).toEqual([COMMON]);
  expect(Object.keys(manifest.peerDependencies)).toEqual([CORE]);
  expect(manifest.peerDependenciesMeta).toEqual({ [CORE]: { optional: true } });
});

test.each(Object.entries(builds))('the %s binary is under 350 KB gzipped', (_, { file }) =>
  expect(gzipSync(readFileSync(installed(`dist/${file}.wasm`))).length).toBeLessThan(350_000),
);

test('publint has nothing against it', () => runTool('publint', ['run', tarball(), '--strict']));

test('@arethetypeswrong/cli has nothing against it', () =>
  runTool('attw', [tarball(), '--no-definitely-typed']));

test.each([
  ['nodenext', 'nodenext', ['user.cts', 'user.mts']],
  ['preserve', 'bundler', ['user.mts']],
])(
  "the module's types need no library but ES2020, under %s",
  async (module, moduleResolution, files) => {
    const source = `import { load, type KernelModule } from 'tfjs-wasm-kernels/module';
    export async function negate(): Promise<number> {
      const { createTensor, kernels, readTensor }: KernelModule = await load({ build: 'simd' });
      const x = createTensor('float32', [1]);
      kernels.Neg(x, x);
      // @ts-expect-error A tensor is missing.
      kernels.Neg(x);
      return readTensor(x)[0];
    }`;
    const compilerOptions = {
      module,
      moduleResolution,
      strict: true,
      noEmit: true,
      lib: ['es2020'],
      types: [],
    };
    const cwd = app(`types-${module}`);
    writeFiles(cwd, {
      ...Object.fromEntries(files.map((file) => [file, source])),
      'tsconfig.json': JSON.stringify({ compilerOptions, files }),
    });
    await runTool('tsc', [], { cwd });
  },
);

test('the types name no package but tfjs-core and onnxruntime-common', () => {
  const texts = filesOf(installed())
    .filter((file) => /\.d\.[cm]?ts$/.test(file))
    .map((file) => readFileSync(installed(file), 'utf8'));
  const named = texts
    .join('\n')
    .matchAll(/(?:from |import\(|reference (?:types|path)=)['"]([^.'"][^'"]*)/g);
  expect([...new Set(Array.from(named, ([, name]) => name))].sort()).toEqual([CORE, COMMON]);
});

test("under the incumbent's name it serves a library that depends on the incumbent", async () => {
  const cwd = scratch('alias');
  writeFiles(cwd, {
    'probe.js': readFileSync(app('probe.js')),
    'library/package.json': JSON.stringify({
      name: 'library',
      version: '1.0.0',
      dependencies: { [INCUMBENT]: '^4.22.0' },
    }),
    'library/index.js': `module.exports = require('${INCUMBENT}');`,
  });
  await createProject(cwd, './library', [CORE], {
    manifest: {
      dependencies: { [INCUMBENT]: `file:${tarball()}` },
      overrides: { [INCUMBENT]: `$${INCUMBENT}` },
    },
  });
  const program = () => probe(require('@tensorflow/tfjs-core'), require('library'));
  expect(await inNode(program, { bare: true, cwd })).toEqual({ outcome: BEST, stderr: '' });
});

const TEN_MINUTES = 600_000;

test(
  'a git URL builds the same files as the tarball holds',
  async () => {
    // A repository of the working tree, so that what is not yet committed is tested too.
    const repository = scratch('repository');
    const git = (cwd, ...args) => run('git', args, { cwd });
    const { stdout } = await git(
      checkout,
      'ls-files',
      '-z',
      '--cached',
      '--others',
      '--exclude-standard',
    );
    for (const file of stdout
      .split('\0')
      .filter((name) => name && existsSync(join(checkout, name)))) {
      cpSync(join(checkout, file), join(repository, file));
    }
    await git(repository, 'init');
    await git(repository, 'add', '.');
    await git(
      repository,
      '-c',
      'user.name=test',
      '-c',
      'user.email=test@localhost',
      'commit',
      '--no-gpg-sign',
      '-m',
      'Test',
    );

    const cwd = await createProject(scratch('git'), `git+${pathToFileURL(repository)}`, [CORE], {
      timeout: TEN_MINUTES,
    });
    expect(filesOf(join(cwd, 'node_modules/tfjs-wasm-kernels'))).toEqual(filesOf(installed()));
    cpSync(app('probe.js'), join(cwd, 'probe.js'));
    expect(await inNode((tf, wasm) => probe(tf, wasm), { cwd })).toEqual({
      outcome: BEST,
      stderr: '',
    });
  },
  TEN_MINUTES,
);
