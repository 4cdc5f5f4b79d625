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
  layer(['js/backend/**'], ['**/kernels/**'], 'The backend is below the kernels.'),
  layer(
    ['js/module/**'],
    ['**/kernels/**', '**/backend/**', '@tensorflow/*'],
    'The module knows nothing of TensorFlow.js.',
  ),
);
