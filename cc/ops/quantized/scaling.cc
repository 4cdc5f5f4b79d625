#include "cc/ops/quantized/scaling.h"

#include <optional>

#include "cc/ops/elementwise/known_kernels.h"
#include "cc/simd/loops.h"

namespace kernels::ops::quantized {

void Scaling::Prepare(Fusion& fusion, size_t channels, ScratchLayout& scratch) {
  constexpr Expression::Value kProduct = 0;
  const auto next_if = [&](const RowKernel& kernel) {
    const std::optional<size_t> reader = fusion.SoleReader(kProduct);
    return reader && *fusion.instructions()[*reader].kernel == kernel ? reader : std::nullopt;
  };
  const std::optional<size_t> cast = next_if(known::kFromInt32);
  if (!cast) return;
  converts_ = true;
  fusion.Bypass(*cast, kProduct);
  repeats_ = channels;
  if (const std::optional<size_t> multiply = next_if(known::kMultiply)) {
    const auto& values = fusion.instructions()[*multiply].values;
    const Expression::Value other = values[values[0] == kProduct ? 1 : 0];
    const Operand* factor = Expression::IsOperand(other) ? &fusion.operands()[other] : nullptr;
    if (factor != nullptr && !factor->immediate &&
        (factor->is_scalar() || factor->IsPerChannel(channels, 1))) {
      COUNT_PATH("epilogue/factor");
      factor_ = other;
      if (!factor->is_scalar()) repeats_ = 0;
      fusion.Bypass(*multiply, kProduct);
    }
  }
  repeated_ = scratch.Add<float>(repeats_);
}

const float* Scaling::Factors(const Arguments& arguments) const {
  if (!converts_) return nullptr;
  // The operator's inputs start with x and the weights, where the operands start with the product.
  const float* factors = factor_ != 0 ? arguments.input(factor_ + 1) : nullptr;
  if (repeats_ == 0) return factors;
  float* repeated = repeated_.In(arguments.scratch);
  simd::Fill(repeated, repeats_, factors != nullptr ? *factors : 1);
  return repeated;
}

}  // namespace kernels::ops::quantized
