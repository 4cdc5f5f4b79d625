#include "cc/ops/dilation/flat_kernels.h"

#include <algorithm>
#include <array>
#include <type_traits>

namespace kernels::ops {
namespace {

using simd::Unroll;

// Without SIMD a vector takes four registers.
#ifdef __wasm_simd128__
constexpr int32_t kTile = 8;
#else
constexpr int32_t kTile = 2;
#endif

template <typename T, Extreme kExtreme>
struct Loops {
  using Vector = simd::VectorOf<T>;
  static constexpr bool kDilates = kExtreme == Extreme::kGreatest;
  static constexpr size_t kBytes = sizeof(Vector);

  ALWAYS_INLINE static const T* Values(const std::byte* at) {
    return reinterpret_cast<const T*>(at);
  }
  ALWAYS_INLINE static Vector Load(const std::byte* from) { return simd::Load(Values(from)); }
  ALWAYS_INLINE static void Store(std::byte* to, Vector x) {
    simd::Store(reinterpret_cast<T*>(to), x);
  }

  ALWAYS_INLINE static Vector Worst() { return simd::Splat(kDilates ? kLowest<T> : kHighest<T>); }
  ALWAYS_INLINE static Vector Keep(Vector best, Vector candidate) {
    return kDilates ? simd::KeepGreater(best, candidate) : simd::KeepLess(best, candidate);
  }

  // The level goes in before any extreme is taken, because sums of int32 wrap.
  ALWAYS_INLINE static Vector Candidate(Vector x, Vector level) {
    const Vector sum = kDilates ? simd::Add(x, level) : simd::Subtract(x, level);
    // NaN never wins, and no erosion gives -0.
    if constexpr (std::is_same_v<T, float>) return Keep(Worst(), kDilates ? sum : sum + 0.0F);
    return sum;
  }

  // What a store spills is overwritten by the next.
  MICRO_KERNEL static void Stage(const RowsToStage& given) {
    const auto [first, from_pitch, from_end, rows, bytes, levels, first_to, to_pitch] = given;
    for (size_t row = 0; row < rows; ++row) {
      const std::byte* const from = first + row * from_pitch;
      std::byte* const to = first_to + row * to_pitch;
      size_t i = 0;
#pragma nounroll
      for (; i + kTile / 2 * kBytes <= bytes; i += kTile / 2 * kBytes) {
        std::array<Vector, kTile / 2> candidates;
        Unroll<kTile / 2>([&](size_t v) INLINE_LAMBDA {
          candidates[v] = Candidate(Load(from + i + v * kBytes), Load(levels + i + v * kBytes));
        });
        Unroll<kTile / 2>([&](size_t v)
                              INLINE_LAMBDA { Store(to + i + v * kBytes, candidates[v]); });
      }
#pragma nounroll
      for (; i < bytes; i += kBytes) {
        const size_t lanes = std::min<size_t>(from_end - (from + i), kBytes) / sizeof(T);
        Store(to + i, Candidate(simd::LoadFirst(Values(from + i), lanes), Load(levels + i)));
      }
#pragma nounroll
      for (i = bytes; i < to_pitch; i += kBytes) Store(to + i, Worst());
    }
  }

  MICRO_KERNEL static void Combine(const std::byte* base, std::span<const size_t> offsets,
                                   size_t bytes, std::byte* out) {
    constexpr size_t kStep = kTile * kBytes;
    static_assert(kFlatStepBytes % kStep == 0);
    const size_t first = offsets.front();
    for (size_t next = 0; next < bytes; next += kStep) {
      // The last tile overlaps the one before it.
      const size_t at = std::min(next, bytes - kStep);
      std::array<Vector, kTile> best;
      Unroll<kTile>([&](size_t v)
                        INLINE_LAMBDA { best[v] = Load(base + at + first + v * kBytes); });
#pragma nounroll
      for (const size_t offset : offsets.subspan(1)) {
        const std::byte* const from = base + at + offset;
        Unroll<kTile>([&](size_t v)
                          INLINE_LAMBDA { best[v] = Keep(best[v], Load(from + v * kBytes)); });
      }
      Unroll<kTile>([&](size_t v) INLINE_LAMBDA { Store(out + at + v * kBytes, best[v]); });
    }
  }

  static constexpr FlatKernels kKernels = {Stage, Combine};
};

}  // namespace

FlatKernels FlatKernelsFor(DType dtype, Extreme extreme) {
  return WithValueType(dtype, [&]<typename T>(T) {
    return extreme == Extreme::kGreatest ? Loops<T, Extreme::kGreatest>::kKernels
                                         : Loops<T, Extreme::kLeast>::kKernels;
  });
}

}  // namespace kernels::ops
