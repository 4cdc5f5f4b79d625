// pthreadpool ends each loop by waiting for every worker, even one that the system is not running.
// On a busy machine that makes threads several times slower than none. The ledger notices, and
// rests the pool.
#pragma once

#include <algorithm>

namespace kernels {

// All times are in milliseconds.
class PoolLedger {
 public:
  bool IsResting(double now) const { return now < rests_until_; }

  // Enters a loop that ended `now`, `saved` sooner than the caller alone would have ended it.
  void Record(double saved, double now) {
    credit_ = std::min(credit_ + saved, kMostCredit);
    if (credit_ >= 0) return;
    rests_until_ = now + std::min(-credit_ * kRestPerLoss, kLongestRest);
    credit_ = 0;
  }

 private:
  // Savings pay for an odd stall of a scheduler's time slice or two.
  static constexpr double kMostCredit = 10;
  // Trying the pool again then costs about a sixteenth of the time.
  static constexpr double kRestPerLoss = 16;
  // A longer stall is a suspended process, which says nothing of the workers.
  static constexpr double kLongestRest = 500;

  double credit_ = kMostCredit;
  double rests_until_ = 0;
};

}  // namespace kernels
