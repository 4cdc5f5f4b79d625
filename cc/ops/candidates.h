// How an op chooses its path: it lists its candidates in a table, and takes the cheapest.
#pragma once

#include <limits>

#include "cc/runtime/paths.h"

namespace kernels::ops {

// The one unit of cost: what a whole call takes on one thread. It follows from the shapes alone, so
// that neither the thread count nor a fusion can change a result.
using Cycles = double;

// The cost of a path that does not serve a problem.
constexpr Cycles kUnfit = std::numeric_limits<Cycles>::infinity();

// `Prepare` is the type of the function that takes the path.
template <typename Problem, typename Prepare>
struct Candidate {
  // A path that the build leaves out keeps no pointer, so that the linker drops its code.
  consteval Candidate(Path path, Cycles (*cost)(const Problem&), Prepare* prepare)
      : path(path),
        cost(IsBuilt(path) ? cost : nullptr),
        prepare(IsBuilt(path) ? prepare : nullptr) {}

  Path path;
  Cycles (*cost)(const Problem&);
  Prepare* prepare;
};

template <typename Row>
struct Chosen {
  const Row* row;
  Cycles cost;

  const Row* operator->() const { return row; }
};

// The last row of `table` serves any problem, and wins a tie. Where no other row can be taken it
// is, even if it is turned off.
template <typename Table, typename Problem>
Chosen<typename Table::value_type> Cheapest(const Table& table, const Problem& problem) {
  Chosen<typename Table::value_type> best{&table.back(), kUnfit};
#pragma nounroll
  for (const auto& row : table) {
    const Cycles cost = Allows(row.path) ? row.cost(problem) : kUnfit;
    if (cost <= best.cost && cost != kUnfit) best = {&row, cost};
  }
  if (best.cost == kUnfit) best.cost = best->cost(problem);
  return best;
}

}  // namespace kernels::ops
