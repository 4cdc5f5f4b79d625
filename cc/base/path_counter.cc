#include "cc/base/path_counter.h"

#include <utility>

namespace kernels {
namespace {

// A counter joins the list once and stays. Operators that run side by side may then at worst lose a
// count.
PathCounter end_of_list{nullptr};
PathCounter* counters = &end_of_list;

}  // namespace

void Count(PathCounter& path) {
  ++path.count;
  if (path.next == nullptr) path.next = std::exchange(counters, &path);
}

PathCounter TakePathCounter() {
  PathCounter* path = counters;
  while (path != &end_of_list && path->count == 0) path = path->next;
  return {path->name, std::exchange(path->count, 0)};
}

}  // namespace kernels
