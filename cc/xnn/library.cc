#include "cc/xnn/library.h"

#include <xnnpack.h>

namespace kernels::xnn {

Status Initialize() {
  return xnn_initialize(nullptr) == xnn_status_success ? Status::kOk : Status::kOutOfMemory;
}

}  // namespace kernels::xnn
