// What XNNPACK's operators share: its start, with its allocations counted among ours, and its
// errors.
#pragma once

#include <xnnpack.h>

#include "cc/base/status.h"

namespace kernels::xnn {

// Only the first call does anything.
Status Initialize();

Status Check(xnn_status status);

}  // namespace kernels::xnn
