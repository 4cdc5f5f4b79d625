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
  'CallExpression[callee.name="require"])';

/** Outside js/, files also use `require` and `import()`, which the rule above does not see. */
const below = (files, folders) => ({
  files,
  rules: {
    'no-restricted-syntax': [
      'error',
      ...folders.map((folder) => ({
        selector: `${IMPORT} > Literal[value=/^[.\\x2f]+${folder}\\x2f/]`,
        message: `Imports run one way, and ${folder}/ is above this file.`,
      })),
    ],
  },
});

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
  layer(
    ['js/module/**'],
    ['**/kernels/**', '**/compile/**', '**/backend/**', '@tensorflow/*'],
    'The module knows nothing of TensorFlow.js.',
  ),
  below(['examples/**'], ['tests']),
  below(['bench/**'], ['tests', 'examples']),
  below(['bench/*/**'], ['tests', 'examples', 'cli']),
  {
    ...below(['bench/*'], ['tests', 'examples', 'cli', 'hosts', 'reports', 'browser', 'runner']),
    ignores: ['bench/main.mjs'],
  },
  below(['scripts/**'], ['tests', 'examples', 'bench']),
);
