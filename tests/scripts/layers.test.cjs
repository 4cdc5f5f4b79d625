// That ESLint keeps the imports outside the package running one way.
const { execFileSync } = require('node:child_process');
const { join } = require('node:path');

const REFUSED = [
  ['examples/demo/new.mjs', `import('../../bench/suites.cjs');`],
  ['tests/models/new.cjs', `require.resolve('../../bench/suites.cjs');`],
  ['fixtures/new.cjs', `require('../bench/suites.cjs');`],
  ['scripts/lib/new.mjs', `import '../../fixtures/models.cjs';`],
  ['bench/new.mjs', `export * from './reports/sizes.mjs';`],
  ['bench/sweep/new.cjs', `require('../suites.cjs');`],
  ['bench/runner/new.cjs', `require('../browser/platform.mjs');`],
  ['bench/reports/new.mjs', `import '../cli/options.mjs';`],
];
const ALLOWED = [
  ['tests/bench/new.cjs', `require('../../bench/suites.cjs');`],
  ['examples/demo/new.mjs', `import('../../fixtures/incumbent.mjs');`],
  ['bench/cli/new.mjs', `import '../reports/sizes.mjs';`],
];

test('an import from a layer above is refused, and no other', () => {
  // In a process of its own, as Jest cannot import ESLint's configuration.
  const script = `const eslint = new (require('eslint').ESLint)();
    const lint = async ([filePath, code]) => (await eslint.lintText(code, { filePath }))[0];
    Promise.all(${JSON.stringify([...REFUSED, ...ALLOWED])}.map(lint))
      .then((results) => console.log(JSON.stringify(results)));`;
  const output = execFileSync(process.execPath, ['-e', script], { cwd: join(__dirname, '../..') });
  expect(JSON.parse(output).map(({ messages }) => messages.map(({ ruleId }) => ruleId))).toEqual([
    ...REFUSED.map(() => ['no-restricted-syntax']),
    ...ALLOWED.map(() => []),
  ]);
});
