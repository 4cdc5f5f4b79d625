// Lays out the memory that a plan needs while it runs, so that blocks which are never in use at the
// same time share it.
#pragma once

#include <cstdint>
#include <span>

#include "cc/base/status.h"

namespace kernels::graph {

struct Block {
  int64_t bytes = 0;
  // The first and the last step that use it.
  int32_t first = 0;
  int32_t last = 0;
  int64_t offset = 0;
};

// Sets each block's offset, and gives the size of the whole. They are in order of `first`.
Status LayOutArena(std::span<Block> blocks, int64_t& bytes);

}  // namespace kernels::graph
