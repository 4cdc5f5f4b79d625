#pragma once

#include <cstdint>

namespace kernels::graph {

// Why a series of calls cannot be replayed. js/module/plans.ts has the same list.
enum class Obstacle : int32_t {
  kNone,
  kOutOfMemory,
  kTooLong,
  kReadsVaryingValue,
  kWritesUsedTensor,
  kChangesConstant,
  kRefusedCall,
  kDataDependentSize,
  kChangesSetting,
  kRunsPlan,
};

}  // namespace kernels::graph
