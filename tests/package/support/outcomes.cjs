// What app/probe.js reports when all is well.
const working = (build, threads, reason = /./) => ({
  computes: true,
  build,
  threads,
  reason: expect.stringMatching(reason),
});

/** Node 24 and Chromium can run everything. */
const BEST = working('relaxed-simd-threads', 2);

module.exports = { BEST, working };
