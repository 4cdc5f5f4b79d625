#pragma once

namespace kernels::api {

// To be called when a setting changes by which operators choose their path or size their scratch.
void SettingsChanged();

}  // namespace kernels::api
