// Run Jest through `npm test`, which builds what the tests load. See tests/README.md.
const allBuilds = Object.keys(require('./builds.json'));
const { findFirefox } = require('./tests/hosts/support/firefox.cjs');
const { CORE_WITH_SPECS } = require('./tests/specs/paths.cjs');

const chosen = process.env.TEST_BUILDS?.split(',') ?? allBuilds;
const builds = chosen.filter((name) => name !== 'sanitized');

const KERNEL_TESTS = '<rootDir>/tests/kernels/**/*.test.{js,cjs}';

const project = (displayName, build, settings) => ({
  displayName,
  roots: ['<rootDir>/tests'],
  transform: {},
  globals: { TEST_BUILD: build },
  testEnvironment: '<rootDir>/tests/support/environment.cjs',
  setupFilesAfterEnv: ['<rootDir>/tests/support/setup.cjs'],
  ...settings,
});

const kernels = (build) => project(build, build, { testMatch: [KERNEL_TESTS] });

const specs = (build) =>
  project(`specs ${build}`, build, {
    testMatch: ['<rootDir>/tests/specs/*.test.cjs'],
    globalSetup: '<rootDir>/tests/specs/bundle.cjs',
    // The backend and the specs must share one engine.
    moduleNameMapper: { '^@tensorflow/tfjs-core$': CORE_WITH_SPECS },
  });

const others = (build) =>
  project('once', build, {
    testMatch: ['<rootDir>/tests/**/*.test.{js,cjs}'],
    testPathIgnorePatterns: ['<rootDir>/tests/(hosts|kernels|package|specs)/', '\\.sanitized\\.'],
  });

const packed = (displayName, testMatch, browser) =>
  project(displayName, builds[0], {
    testMatch,
    globals: { TEST_BROWSER: browser },
    globalSetup: '<rootDir>/tests/package/support/install.cjs',
    globalTeardown: '<rootDir>/tests/package/support/uninstall.cjs',
  });

function packageProjects() {
  const projects = [packed('package', ['<rootDir>/tests/package/*.test.cjs'])];
  if (!process.env.TEST_HOSTS) return projects;
  projects.push(packed('hosts', ['<rootDir>/tests/hosts/*.test.cjs']));
  if (!findFirefox()) return projects;
  return [...projects, packed('firefox', ['<rootDir>/tests/package/browser.test.cjs'], 'firefox')];
}

const sanitized = project('sanitized', 'relaxed-simd', {
  testMatch: [
    KERNEL_TESTS,
    '<rootDir>/tests/compile/{arithmetic,bands,module,passes,random-programs}.test.cjs',
    '<rootDir>/tests/safety/{spoiled-*,*.sanitized}.test.cjs',
  ],
  moduleNameMapper: {
    '^tfjs-wasm-kernels$': '<rootDir>/build/sanitized/index.cjs',
    '^tfjs-wasm-kernels/module$': '<rootDir>/build/sanitized/module.cjs',
  },
});

// builds.json lists the best build first, and the scalar one last.
const best = builds.slice(0, 1);
const bestAndPlainest = [...new Set([...best, ...builds.slice(-1)])];
const isWholePackage = builds.length === allBuilds.length;

module.exports = {
  projects: [
    ...builds.map(kernels),
    ...bestAndPlainest.map(specs),
    ...best.map(others),
    ...(isWholePackage ? packageProjects() : []),
    ...(chosen.includes('sanitized') ? [sanitized] : []),
  ],
  maxWorkers: '100%',
  testTimeout: 120_000,
  verbose: false,
};
