#include "cc/api/support/settings.h"

namespace kernels::api {

// No operator outlives its call, so none can be out of date.
void SettingsChanged() {}

}  // namespace kernels::api
