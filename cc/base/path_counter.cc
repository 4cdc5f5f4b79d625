#include "cc/base/path_counter.h"

#include <utility>

namespace kernels {
namespace {

// A list of the counters that are not zero.
PathCounter* taken = nullptr;

}  // namespace

void Count(PathCounter& path) {
  if (path.count++ == 0) path.next = std::exchange(taken, &path);
}

PathCounter TakePathCounter() {
  if (taken == nullptr) return {nullptr};
  PathCounter& path = *std::exchange(taken, taken->next);
  return {path.name, std::exchange(path.count, 0)};
}

}  // namespace kernels
