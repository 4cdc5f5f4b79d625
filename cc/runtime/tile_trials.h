// When to time the GEMM's wide tile against its usual one, and which to take: see
// ops/gemm/wide_tiles.h.
#pragma once

#include <cstdint>

namespace kernels {

class TileTrials {
 public:
  bool are_over() const { return held_ == kTrials; }
  // A single win may be the other tile's bad luck.
  bool favour_wide() const { return wins_ >= 2 && 2 * wins_ >= held_; }

  // Hears that a plan has run for so many milliseconds.
  bool IsDueAfter(double ms) { return (ms_since_trial_ += ms) >= kGapMs; }

  void Note(double usual_speed, double wide_speed) {
    ms_since_trial_ = 0;
    // The first only has the engine optimise both.
    if (held_++ > 0 && usual_speed > 0 && wide_speed > kMargin * usual_speed) ++wins_;
  }

 private:
  // A trial takes 2 ms, so together they cost 4% of an instance's first third of a second.
  static constexpr int32_t kTrials = 7;
  static constexpr double kGapMs = 50;
  static constexpr double kMargin = 1.15;

  double ms_since_trial_ = 0;
  int32_t held_ = 0;
  int32_t wins_ = 0;
};

}  // namespace kernels
