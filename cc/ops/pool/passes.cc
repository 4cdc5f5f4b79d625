#include "cc/ops/pool/passes.h"

#include <span>

namespace kernels::ops::pool {
namespace {

// In reads of a value. Storing a result costs a few, and more once tensors outgrow the cache.
int64_t CostOfPass(const Window& window, int64_t in_count) {
  constexpr int64_t kValuesInCache = 1 << 17;
  const int64_t result_cost = in_count <= kValuesInCache ? 2 : 5;
  const int64_t taps =
      SaturatingProduct(MostTaps(window.planes), MostTaps(window.rows), MostTaps(window.columns));
  return SaturatingProduct(window.out_pixels(), taps + result_cost);
}

WindowAxis Unchanged(int32_t extent) { return {extent, extent, 1, 1, 1, 0}; }

}  // namespace

Passes::Passes(const Pooling& pooling, WindowWalk::Options options, ScratchLayout& layout) {
  const auto& [batch, channels, window] = pooling;
  std::array<Window, 3> separate;
  int32_t axes = 0;
  Window next{Unchanged(window.planes.in), Unchanged(window.rows.in), Unchanged(window.columns.in)};
  for (const auto axis : {&Window::columns, &Window::rows, &Window::planes}) {
    next.*axis = window.*axis;
    // An axis with one tap only picks, which another axis's pass does on the way.
    if (MostTaps(window.*axis) != 1) {
      separate[axes++] = next;
    } else if (axes > 0) {
      separate[axes - 1].*axis = window.*axis;
    } else {
      continue;
    }
    for (WindowAxis* each : {&next.columns, &next.rows, &next.planes}) *each = Unchanged(each->out);
  }

  int64_t cost = 0;
  const int64_t in_count = pooling.in_count();
  bool fits = in_count > 0;
  for (const Window& pass : std::span(separate.data(), axes)) {
    cost += CostOfPass(pass, in_count);
    fits = fits && Pooling{batch, channels, pass}.out_count() <= kMaxCount;
  }
  if (axes < 2 || !fits || cost >= CostOfPass(window, in_count)) {
    COUNT_PATH("pool/one-pass");
    walks_[count_++] = WindowWalk(batch, channels, window, options, layout);
    return;
  }
  COUNT_PATH("pool/separable");
  for (; count_ < axes; ++count_) {
    const Window& pass = separate[count_];
    walks_[count_] = WindowWalk(batch, channels, pass, options, layout);
    if (count_ + 1 == axes) continue;
    between_[count_] = layout.Add<std::byte>(kElementBytes, batch, channels, pass.out_pixels());
  }
}

}  // namespace kernels::ops::pool
