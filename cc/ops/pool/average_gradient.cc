// The passes of an average pool, transposed and in reverse order.
#include <cstddef>

#include "cc/ops/copy/strided_copy.h"
#include "cc/ops/pool/passes.h"
#include "cc/ops/pool/pool.h"
#include "cc/simd/loops.h"

namespace kernels::ops {
namespace {

// Adds a share of each `dy` to each tap of its window.
MICRO_KERNEL void SpreadRuns(const Runs runs, const float* dy, float* dx) {
  const float share = 1.0F / static_cast<float>(runs.taps.size());
  for (const BoxTap& tap : runs.taps) {
    for (size_t run = 0; run < runs.count; ++run) {
      simd::AddScaled(dy + runs.out + run * runs.out_step, runs.length, share,
                      dx + runs.in + run * runs.in_step + tap.offset);
    }
  }
}

}  // namespace

OperatorPtr PrepareAveragePoolGradient(const Pooling& pooling) {
  if (pooling.out_count() == 0) return PrepareZeros(DType::kFloat32, pooling.in_count());
  ScratchLayout layout;
  const pool::Passes passes(pooling, {.scatters = true}, layout);
  return MakeOperator(layout, [=](const Arguments& arguments) {
    const float* dy = arguments.input();
    for (int32_t pass = passes.count() - 1; pass >= 0; --pass) {
      float* dx = pass == 0 ? arguments.output() : passes.After<float>(pass - 1, arguments.scratch);
      FillWithZeros(DType::kFloat32, passes[pass].in_count(), dx);
      passes[pass].ForEachRuns(arguments.scratch,
                               [=](const Runs& runs) { SpreadRuns(runs, dy, dx); });
      dy = dx;
    }
  });
}

}  // namespace kernels::ops
