#include "cc/ops/elementwise/add_n.h"

#include <algorithm>
#include <cstdint>

#include "cc/runtime/parallel.h"
#include "cc/simd/loops.h"

namespace kernels::ops {
namespace {

// A block of the sum stays in the first-level cache while the inputs pass by.
constexpr size_t kBlock = 2048;

template <typename T>
MICRO_KERNEL void AddBlock(std::span<const void* const> inputs, size_t first, size_t count,
                           void* out) {
  T* sum = static_cast<T*>(out) + first;
  const T* so_far = static_cast<const T*>(inputs[0]) + first;
  if (inputs.size() == 1) return simd::Copy(so_far, count, sum);
  for (const void* input : inputs.subspan(1)) {
    simd::Transform(
        count, sum, [](auto a, auto b) { return simd::Add(a, b); }, so_far,
        static_cast<const T*>(input) + first);
    so_far = sum;
  }
}

}  // namespace

void AddN(std::span<const void* const> inputs, DType dtype, size_t count, void* out) {
  const auto add = dtype == DType::kFloat32 ? AddBlock<float> : AddBlock<int32_t>;
  const Cost cost = Cost{kBlock / simd::kLanes} * inputs.size();
  ParallelFor(DivideRoundingUp(count, kBlock), cost, [&](size_t begin, size_t end, size_t) {
    for (size_t block = begin; block < end; ++block) {
      add(inputs, block * kBlock, std::min(kBlock, count - block * kBlock), out);
    }
  });
}

}  // namespace kernels::ops
