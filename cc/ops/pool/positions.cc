// The operators that need to know where each window's maximum is.
#include <cstddef>

#include "cc/ops/copy/strided_copy.h"
#include "cc/ops/pool/pool.h"
#include "cc/ops/pool/reducers.h"
#include "cc/runtime/parallel.h"

namespace kernels::ops {
namespace {

template <typename T>
void FindMaxima(const WindowWalk& walk, Tie tie, const T* x, int32_t* positions,
                std::byte* scratch) {
  const pool::ArgMaximum<T> reducer{simd::Splat(tie == Tie::kLast ? -1 : 0), x};
  pool::Pool(walk, reducer, x, positions, scratch);
}

template <typename T>
OperatorPtr PrepareWithPositions(const Pooling& pooling, bool across_batch) {
  ScratchLayout layout;
  const WindowWalk walk(pooling.batch, pooling.channels, pooling.window, {}, layout);
  const size_t batch = pooling.batch;
  const size_t out_size = pooling.out_count() / batch;
  const size_t origin_step = across_batch ? 0 : pooling.in_count() / batch;
  return MakeOperator(layout, [=](const Arguments& arguments) {
    const T* x = arguments.input<T>();
    T* maxima = arguments.output<T>(0);
    auto* positions = arguments.output<int32_t>(1);
    FindMaxima(walk, Tie::kFirst, x, positions, arguments.scratch);
    ParallelFor(batch, 2 * Cost{out_size}, [=](size_t begin, size_t end, size_t) {
      for (size_t entry = begin; entry < end; ++entry) {
        for (size_t i = entry * out_size; i < (entry + 1) * out_size; ++i) {
          const bool found = positions[i] >= 0;
          maxima[i] = found ? x[positions[i]] : pool::Maximum<T>{}.empty;
          if (found) positions[i] -= entry * origin_step;
        }
      }
    });
  });
}

MICRO_KERNEL void AddAtPositions(const float* dy, const int32_t* positions, size_t count,
                                 float* dx) {
  for (size_t i = 0; i < count; ++i) {
    if (positions[i] >= 0) dx[positions[i]] += dy[i];
  }
}

}  // namespace

OperatorPtr PrepareMaxPoolWithPositions(const Pooling& pooling, DType dtype, bool across_batch) {
  DCHECK(dtype == DType::kFloat32 || dtype == DType::kInt32);
  return dtype == DType::kFloat32 ? PrepareWithPositions<float>(pooling, across_batch)
                                  : PrepareWithPositions<int32_t>(pooling, across_batch);
}

OperatorPtr PrepareMaxPoolGradient(const Pooling& pooling, Tie tie) {
  if (pooling.out_count() == 0) return PrepareZeros(DType::kFloat32, pooling.in_count());
  ScratchLayout layout;
  const WindowWalk walk(pooling.batch, pooling.channels, pooling.window, {}, layout);
  const auto all_positions = layout.Add<int32_t>(pooling.out_count());
  const size_t batch = pooling.batch;
  const size_t out_size = pooling.out_count() / batch;
  return MakeOperator(layout, [=](const Arguments& arguments) {
    int32_t* positions = all_positions.In(arguments.scratch);
    FindMaxima(walk, tie, arguments.input(0), positions, arguments.scratch);
    FillWithZeros(DType::kFloat32, walk.in_count(), arguments.output());
    // Windows overlap, so one thread takes a whole entry of the batch.
    ParallelFor(batch, 2 * Cost{out_size}, [&](size_t begin, size_t end, size_t) {
      const size_t first = begin * out_size;
      AddAtPositions(arguments.input(1) + first, positions + first, (end - begin) * out_size,
                     arguments.output());
    });
  });
}

}  // namespace kernels::ops
