#include "cc/graph/recording.h"

#include <algorithm>
#include <cstring>

namespace kernels::graph {
namespace {

bool AreAlike(const Value& a, const Value& b) {
  if (a.role != b.role || a.dtype != b.dtype || a.count != b.count) return false;
  if (a.role != Role::kConstant) return true;
  return a.tensor == b.tensor &&
         (a.tensor != 0 || a.count == 0 || std::memcmp(a.data, b.data, a.bytes()) == 0);
}

}  // namespace

bool Recording::Matches(const Recording& other) const {
  return std::ranges::equal(trace, other.trace) &&
         std::ranges::equal(graph.values, other.graph.values, AreAlike);
}

}  // namespace kernels::graph
