#include "cc/ops/gemm/weights.h"

namespace kernels::ops {

Status PackedWeights::Acquire(const Weights& weights, size_t depth, size_t columns, bool transposed,
                              size_t count) {
  const auto pack = [&](float* packed) {
    gemm::PackAll({weights.data, depth, columns, transposed}, count, packed);
  };
  first_ = {weights.data, depth, columns};
  const bool already_packed =
      columns == 1 || depth <= 1 || (transposed && columns < gemm::kPanelWidth);
  if (already_packed) return Status::kOk;
  if (weights.source == nullptr) {
    RETURN_IF_ERROR(uncached_.Allocate(count, depth, columns));
    pack(uncached_.data());
    first_.data = uncached_.data();
  } else {
    const CacheKey key{"panels",
                       {weights.arrangement, static_cast<int32_t>(depth),
                        static_cast<int32_t>(columns), transposed ? 1 : 0}};
    RETURN_IF_ERROR(lease_.AcquirePacked(*weights.source, key, count * depth * columns, pack));
    first_.data = lease_.get<float>();
  }
  return Status::kOk;
}

}  // namespace kernels::ops
