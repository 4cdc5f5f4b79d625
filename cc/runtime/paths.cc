#include "cc/runtime/paths.h"

#include <array>
#include <cstddef>

#include "cc/runtime/context.h"

namespace kernels {

const char* NameOf(Path path) {
  // In the order of Path.
  static constexpr std::array kNames = {
      "conv/winograd", "plan/bands",       "pass/dead steps", "pass/constants", "pass/transposes",
      "pass/padding",  "pass/batch norms", "pass/maps",       "pass/epilogues", "pass/bounds",
      "pass/tiles", "pass/layer norms", "pass/attention",
  };
  static_assert(kNames.size() == static_cast<size_t>(Path::kCount));
  return kNames[static_cast<size_t>(path)];
}

bool Allows(Path path) { return context.paths.Allows(path); }

}  // namespace kernels
