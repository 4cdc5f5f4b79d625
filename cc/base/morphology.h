#pragma once

#include <cstdint>

namespace kernels {

enum class MorphologyOperation : int32_t {
  kDilate,
  kErode,
  kOpen,
  kClose,
  kGradient,
  kTophat,
  kBlackhat,
};

}  // namespace kernels
