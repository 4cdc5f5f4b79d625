// Starts XNNPACK, with its allocations counted among ours.
#pragma once

#include "cc/base/status.h"

namespace kernels::xnn {

Status Initialize();

}  // namespace kernels::xnn
