// Jest loads this before each test file. Those in tests/kernels start on the backend.
if (/tests.kernels\b/.test(expect.getState().testPath)) require('./backend.cjs').useBackend();
