#include "cc/api/support/settings.h"

#include "cc/api/support/recording.h"
#include "cc/graph/plan_table.h"

namespace kernels::api {

// Only plans keep operators beyond a call.
void SettingsChanged() {
  graph::RemoveAllPlans();
  if (ActiveRecorder() != nullptr) ActiveRecorder()->GiveUp("it changes a setting of the module");
}

}  // namespace kernels::api
