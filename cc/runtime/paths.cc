#include "cc/runtime/paths.h"

#include <array>
#include <cstddef>

#include "cc/runtime/context.h"

namespace kernels {

const char* NameOf(Path path) {
  // In the order of Path.
  static constexpr std::array kNames = {
      "conv/pointwise",
      "conv/as depthwise",
      "conv/winograd",
      "conv/winograd on lines",
      "conv/direct",
      "conv/indirect",
      "conv/reversed",
      "conv/col2im",
      "conv/transposed",
      "conv/direct filter gradient",
      "conv/filter gradient",
      "depthwise/direct",
      "depthwise/staged",
      "dilation/flat",
      "dilation/walked",
      "dilation/staged",
      "pool/separable",
      "pool/one-pass",
      "matmul/few rows",
      "matmul/strided",
      "matmul/gemm",
      "gemm/columns in place",
      "gemm/skipped zeros",
      "gemm/usual tiles",
      "gemm/wide tiles",
      "gemm/single row",
      "gemm/bfloat16 weights",
      "integer/byte dots",
      "epilogue/addend",
      "plan/bands",
      "pass/dead steps",
      "pass/constants",
      "pass/transposes",
      "pass/padding",
      "pass/batch norms",
      "pass/maps",
      "pass/epilogues",
      "pass/bounds",
      "pass/tiles",
      "pass/layer norms",
      "pass/attention",
      "pass/broadcasts",
      "pass/inlining",
      "depthwise/sliding",
      "gemm/sparse weights",
      "elementwise/combined",
  };
  static_assert(kNames.size() >= static_cast<size_t>(Path::kCount));
  return kNames[static_cast<size_t>(path)];
}

bool Allows(Path path) { return IsBuilt(path) && context.paths.Allows(path); }

}  // namespace kernels
