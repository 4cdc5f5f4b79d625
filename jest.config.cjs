// Run Jest through `npm test`, which builds what the tests load. See tests/README.md.
const allBuilds = Object.keys(require('./builds.json'));
const { CORE_WITH_SPECS } = require('./tests/specs/paths.cjs');

const builds = process.env.TEST_BUILD ? [process.env.TEST_BUILD] : allBuilds;
const best = builds[0];
const plainest = builds.at(-1);

const project = (displayName, build, settings) => ({
  displayName,
  roots: ['<rootDir>/tests'],
  transform: {},
  globals: { TEST_BUILD: build },
  testEnvironment: '<rootDir>/tests/support/environment.cjs',
  ...settings,
});

const kernels = (build) =>
  project(build, build, {
    testMatch: ['<rootDir>/tests/kernels/**/*.test.{js,cjs}'],
    setupFilesAfterEnv: ['<rootDir>/tests/support/setup.cjs'],
  });

const specs = (build) =>
  project(`specs ${build}`, build, {
    testMatch: ['<rootDir>/tests/specs/*.test.cjs'],
    globalSetup: '<rootDir>/tests/specs/bundle.cjs',
    // The backend and the specs must share one engine.
    moduleNameMapper: { '^@tensorflow/tfjs-core$': CORE_WITH_SPECS },
  });

const others = project('once', best, {
  testMatch: ['<rootDir>/tests/**/*.test.{js,cjs}'],
  testPathIgnorePatterns: ['<rootDir>/tests/(kernels|specs)/'],
});

module.exports = {
  projects: [...builds.map(kernels), ...[...new Set([best, plainest])].map(specs), others],
  maxWorkers: '100%',
  testTimeout: 120_000,
  verbose: false,
};
