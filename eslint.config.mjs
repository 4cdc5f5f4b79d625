import js from '@eslint/js';
import { defineConfig, globalIgnores } from 'eslint/config';
import globals from 'globals';
import typescript from 'typescript-eslint';

/** Each layer of js/ may import only those below it. */
const layer = (files, forbidden, message) => ({
  files,
  rules: {
    'no-restricted-imports': [
      'error',
      {
        patterns: [
          { group: forbidden, message },
          {
            regex: '^@tensorflow/(?!tfjs-core$)',
            message: 'The only dependency at run time is @tensorflow/tfjs-core.',
          },
        ],
      },
    ],
  },
});

const IMPORT =
  ':matches(ImportDeclaration, ImportExpression, ExportAllDeclaration, ExportNamedDeclaration, ' +
  'CallExpression[callee.name="require"], CallExpression[callee.object.name="require"])';

/** Outside js/, files also use `require` and `import()`, which the rule above does not see. */
const forbidPaths = (files, pattern, message) => ({
  files,
  rules: {
    'no-restricted-syntax': [
      'error',
      { selector: `${IMPORT} > Literal[value=/${pattern.replaceAll('/', '\\x2f')}/]`, message },
    ],
  },
});

const below = (files, folders) =>
  forbidPaths(
    files,
    `^[./]+(${folders.join('|')})/`,
    `Imports run one way, and these are above this file: ${folders.join(', ')}.`,
  );

/** Each may import those after it, and the files of bench/ itself. */
const BENCH_LAYERS = ['cli', 'reports', 'hosts', 'browser', 'runner'];
const TFJS_SIDE = ['**/kernels/**', '**/compile/**', '**/backend/**', '@tensorflow/*'];
const PROGRAMS = ['tests', 'examples', 'bench'];

export default defineConfig(
  globalIgnores(['build/', 'dist/', 'js/module/generated/']),
  js.configs.recommended,
  {
    // Scripts that drive a browser hold code for both sides.
    languageOptions: { globals: { ...globals.node, ...globals.browser } },
    linterOptions: { reportUnusedDisableDirectives: 'error' },
    rules: {
      eqeqeq: ['error', 'always', { null: 'ignore' }],
      'no-redeclare': ['error', { builtinGlobals: false }],
      'no-unused-vars': ['error', { argsIgnorePattern: '^_', ignoreRestSiblings: true }],
      'no-var': 'error',
      'prefer-const': ['error', { destructuring: 'all' }],
    },
  },
  { files: ['tests/**'], languageOptions: { globals: globals.jest } },
  {
    files: ['**/*.{ts,cts,mts}'],
    extends: [typescript.configs.recommended],
    rules: { '@typescript-eslint/explicit-module-boundary-types': 'error' },
  },
  layer(['js/**'], ['**/tests/**', '**/bench/**', '**/scripts/**'], 'The package stands alone.'),
  layer(['js/extend/**'], ['../*'], 'extendOps reaches the kernels through TensorFlow.js alone.'),
  layer(['js/kernels/**'], ['**/compile/**'], 'The kernels are below the compiler.'),
  layer(['js/backend/**'], ['**/kernels/**', '**/compile/**'], 'The backend is below the kernels.'),
  layer(['js/onnx/**'], TFJS_SIDE, 'Model files need no TensorFlow.js.'),
  layer(
    ['js/model/**'],
    [...TFJS_SIDE, '../onnx/**'],
    'Model files need neither TensorFlow.js nor onnxruntime.',
  ),
  layer(
    ['js/model/lower/**'],
    [...TFJS_SIDE, '**/formats/**', '**/graph/**', '**/trace/**'],
    'A lowering knows no format, and no graph.',
  ),
  layer(
    ['js/module/**'],
    [...TFJS_SIDE, '**/model/**'],
    'The module knows nothing of TensorFlow.js.',
  ),
  { ...below(['tests/**'], ['bench']), ignores: ['tests/bench/**'] },
  below(['examples/**'], ['tests', 'bench']),
  below(['bench/*'], [...PROGRAMS, ...BENCH_LAYERS]),
  forbidPaths(['bench/*/**'], '^[.][.]/', 'Rows are below the files of bench/ that list them.'),
  BENCH_LAYERS.map((folder, index) =>
    below([`bench/${folder}/**`], [...PROGRAMS, ...BENCH_LAYERS.slice(0, index)]),
  ),
  below(['fixtures/**'], PROGRAMS),
  below(['scripts/**'], [...PROGRAMS, 'fixtures']),
);
