// Jest loads this before each file of tests/kernels.
require('./backend.cjs').useBackend();
