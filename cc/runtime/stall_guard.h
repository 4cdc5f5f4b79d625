// Has the caller work alone while other programs keep the cores busy. A thread that loses its core
// in the middle of a task holds its loop up for a time slice, which is longer than most loops take.
#pragma once

#include <algorithm>

namespace kernels {

// Times are in milliseconds.
class StallGuard {
 public:
  bool IsResting(double now) const { return now < rest_until_; }

  // A loop has stalled if it took longer than the slowest processor would need for all of it on one
  // thread. So work that falls unevenly on the threads is no stall. A loop that no worker shared
  // has saved nothing: most go so while a worker takes turns with the caller on one core.
  void NoteLoop(double total_cost, bool was_shared, double start, double end) {
    const double stall = end - start - total_cost / kSlowestCostPerMs - kShortestStall;
    const double saved = was_shared ? (end - start) / 2 : 0;
    credit_ = std::min(credit_ + (stall > 0 ? start - end : saved), kMostCredit);
    if (credit_ >= 0) return;
    credit_ = 0;
    rest_until_ = end + kRest;
  }

 private:
  // A tenth of what is usual, since costs are rough.
  static constexpr double kSlowestCostPerMs = 300'000;
  static constexpr double kShortestStall = 0.5;
  // Enough to ride out a garbage collection, or a short burst of some other program.
  static constexpr double kMostCredit = 25;
  // Each new try loses a time slice or two, which this makes a few percent.
  static constexpr double kRest = 200;

  // The time that workers have saved lately, less that of the loops which stalled.
  double credit_ = kMostCredit;
  double rest_until_ = 0;
};

}  // namespace kernels
