#include "cc/ops/pool/passes.h"

#include <span>

#include "cc/ops/candidates.h"
#include "cc/simd/vec.h"

namespace kernels::ops::pool {
namespace {

// The window of each pass.
struct Windows {
  std::array<Window, 3> of_pass;
  int32_t count = 0;
};

// A vector takes a cycle for each tap. Storing it costs a few, and more once tensors outgrow the
// cache.
Cycles CostOfPass(const Pooling& pooling, const Window& window) {
  constexpr int64_t kValuesInCache = 1 << 17;
  const Cycles store = pooling.in_count() <= kValuesInCache ? 2 : 5;
  const int64_t taps =
      SaturatingProduct(MostTaps(window.planes), MostTaps(window.rows), MostTaps(window.columns));
  return (taps + store) * Pooling{pooling.batch, pooling.channels, window}.out_count() /
         simd::kLanes;
}

WindowAxis Unchanged(int32_t extent) { return {extent, extent, 1, 1, 1, 0}; }

Windows Separated(const Window& window) {
  Windows separate;
  auto& [passes, axes] = separate;
  Window next{Unchanged(window.planes.in), Unchanged(window.rows.in), Unchanged(window.columns.in)};
  for (const auto axis : {&Window::columns, &Window::rows, &Window::planes}) {
    next.*axis = window.*axis;
    // An axis with one tap only picks, which another axis's pass does on the way.
    if (MostTaps(window.*axis) != 1) {
      passes[axes++] = next;
    } else if (axes > 0) {
      passes[axes - 1].*axis = window.*axis;
    } else {
      continue;
    }
    for (WindowAxis* each : {&next.columns, &next.rows, &next.planes}) *each = Unchanged(each->out);
  }
  return separate;
}

Cycles CostOfSeparable(const Pooling& pooling) {
  const auto [passes, count] = Separated(pooling.window);
  if (count < 2 || pooling.in_count() == 0) return kUnfit;
  Cycles cost = 0;
  for (const Window& pass : std::span(passes.data(), count)) {
    if (Pooling{pooling.batch, pooling.channels, pass}.out_count() > kMaxCount) return kUnfit;
    cost += CostOfPass(pooling, pass);
  }
  return cost;
}

Windows PrepareSeparable(const Window& window) {
  COUNT_PATH("pool/separable");
  return Separated(window);
}

Cycles CostOfOnePass(const Pooling& pooling) { return CostOfPass(pooling, pooling.window); }

Windows PrepareOnePass(const Window& window) {
  COUNT_PATH("pool/one-pass");
  return {{window}, 1};
}

constexpr auto kCandidates = std::to_array<Candidate<Pooling, decltype(PrepareOnePass)>>({
    {Path::kSeparablePool, CostOfSeparable, PrepareSeparable},
    {Path::kOnePassPool, CostOfOnePass, PrepareOnePass},
});

}  // namespace

Passes::Passes(const Pooling& pooling, WindowWalk::Options options, ScratchLayout& layout) {
  const auto& [batch, channels, window] = pooling;
  const Windows windows = Cheapest(kCandidates, pooling)->prepare(window);
  for (; count_ < windows.count; ++count_) {
    const Window& pass = windows.of_pass[count_];
    walks_[count_] = WindowWalk(batch, channels, pass, options, layout);
    if (count_ + 1 == windows.count) continue;
    between_[count_] = layout.Add<std::byte>(kElementBytes, batch, channels, pass.out_pixels());
  }
}

}  // namespace kernels::ops::pool
