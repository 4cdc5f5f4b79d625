#include "cc/runtime/context.h"

namespace kernels {

[[clang::no_destroy]] constinit Context context;

}  // namespace kernels
