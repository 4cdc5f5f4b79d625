#include "cc/ops/elementwise/generate.h"

#include <cstring>

#include "cc/ops/elementwise/cast.h"
#include "cc/ops/elementwise/conversion.h"
#include "cc/runtime/parallel.h"
#include "cc/simd/loops.h"

namespace kernels::ops {
namespace {

// The cheapest loops cost about a cycle for this many elements.
constexpr size_t kGroup = 4;

template <typename Body>
void ForEachStretch(size_t count, Cost cost_per_group, const Body& body) {
  ParallelFor(DivideRoundingUp(count, kGroup), cost_per_group,
              [&](size_t begin, size_t end, size_t) {
                body(begin * kGroup, std::min(end * kGroup, count) - begin * kGroup);
              });
}

template <typename T>
void FillWith(T bits, size_t count, void* out) {
  ForEachStretch(count, 1, [&](size_t first, size_t length) {
    T* to = static_cast<T*>(out) + first;
    // The host sets bytes with wider stores than ours.
    if (sizeof(T) == 1 || bits == 0) {
      std::memset(to, static_cast<int>(bits), length * sizeof(T));
    } else {
      simd::Fill(to, length, bits);
    }
  });
}

// `value_at` takes four indices.
template <typename T, typename ValueAt>
void Generate(size_t count, T* out, const ValueAt& value_at) {
  ForEachStretch(count, 4, [&](size_t first, size_t length) {
    simd::ForEachVector(length, [&](size_t i, size_t lanes) INLINE_LAMBDA {
      const Integers indices =
          simd::Add(Integers(static_cast<int32_t>(first + i)), Integers{0, 1, 2, 3});
      simd::StoreFirst(out + first + i, value_at(indices), lanes);
    });
  });
}

void Fill(uint64_t bits, size_t size, size_t count, void* out) {
  if (size == sizeof(uint32_t)) return FillWith<uint32_t>(bits, count, out);
  if (size == sizeof(uint8_t)) return FillWith<uint8_t>(bits, count, out);
  if (size == sizeof(uint64_t)) return FillWith<uint64_t>(bits, count, out);
  FillWith<uint16_t>(bits, count, out);
}

void Progression(double start, double step, size_t count, float* out) {
  Generate(count, out, [=](Integers i) {
    return simd::Convert<float>(simd::Convert<double>(i) * step + start);
  });
  // The step may be infinite or NaN.
  if (count > 0) out[0] = static_cast<float>(start);
}

void Progression(double start, double step, size_t count, int32_t* out) {
  const Integers first = WrapToInt32(start);
  const Integers stride = WrapToInt32(step);
  Generate(count, out, [=](Integers i) { return simd::MulAdd(i, stride, first); });
}

}  // namespace

OperatorPtr PrepareFill(double value, DType dtype, size_t count) {
  return MakeOperator([=, bits = CastNumber(value, dtype)](const Arguments& arguments) {
    Fill(bits, SizeOf(dtype), count, arguments.output<void>());
  });
}

OperatorPtr PrepareRange(double start, double step, DType dtype, size_t count) {
  return MakeOperator([=](const Arguments& arguments) {
    if (dtype == DType::kInt32) return Progression(start, step, count, arguments.output<int32_t>());
    Progression(start, step, count, arguments.output());
  });
}

OperatorPtr PrepareLinSpace(double start, double stop, size_t count) {
  return MakeOperator([=, last = count - 1](const Arguments& arguments) {
    Progression(start, (stop - start) / last, last, arguments.output());
    arguments.output()[last] = static_cast<float>(stop);
  });
}

// Steele, Lea and Flood's SplitMix64, whose i-th number needs none of those before it.
OperatorPtr PrepareRandomUniform(uint64_t key, size_t count) {
  static constexpr auto kNumberAt = [](uint64_t start, uint64_t i) {
    uint64_t bits = start + (i + 1) * 0x9e3779b97f4a7c15;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
    return bits ^ bits >> 31;
  };
  return MakeOperator([=](const Arguments& arguments) {
    const uint64_t start = kNumberAt(kNumberAt(key, 0), *arguments.input<uint32_t>());
    ParallelFor(count, 4, [&](size_t begin, size_t end, size_t) {
#pragma clang loop vectorize(disable) unroll(disable)
      for (size_t i = begin; i < end; ++i) {
        arguments.output()[i] =
            static_cast<float>(static_cast<int32_t>(kNumberAt(start, i) >> 40)) * 0x1p-24F;
      }
    });
  });
}

}  // namespace kernels::ops
