// Turns a functor on four lanes into a RowKernel.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <utility>

#include "cc/base/dtype.h"
#include "cc/ops/elementwise/row_kernel.h"
#include "cc/simd/complexes.h"
#include "cc/simd/loops.h"
#include "cc/simd/math.h"
#include "cc/simd/vec.h"

namespace kernels::ops {

// How functors see four elements of each dtype.
using Floats = simd::Vec<float>;
using Integers = simd::Vec<int32_t>;
struct Truths {
  simd::Mask mask;
};
using simd::Complexes;

// One functor made of several, for an op that treats dtypes differently.
template <typename... Functors>
struct Overloads : Functors... {
  using Functors::operator()...;
};

// Rough cycles for four elements.
constexpr int32_t kCheap = 2;
constexpr int32_t kPolynomial = 12;
constexpr int32_t kCostly = 60;

// Applies a scalar function to each lane, for what has no vector form.
template <typename Function, typename V, typename... Others>
ALWAYS_INLINE auto EachLane(const Function& function, V x, Others... others) {
  return simd::Vec<decltype(function(x[0], others[0]...))>{
      function(x[0], others[0]...), function(x[1], others[1]...), function(x[2], others[2]...),
      function(x[3], others[3]...)};
}

namespace row_internal {

ALWAYS_INLINE Floats Read(const float* from) { return simd::Load(from); }
ALWAYS_INLINE Integers Read(const int32_t* from) { return simd::Load(from); }
ALWAYS_INLINE Truths Read(const Bool* from) {
  return {simd::Convert<int32_t>(simd::Load(from)) != 0};
}
ALWAYS_INLINE Complexes Read(const Complex* from) {
  const Floats low = simd::Load(&from[0].real);
  const Floats high = simd::Load(&from[2].real);
  return {simd::Shuffle<0, 2, 4, 6>(low, high), simd::Shuffle<1, 3, 5, 7>(low, high)};
}

ALWAYS_INLINE void Write(float* to, Floats x) { simd::Store(to, x); }
ALWAYS_INLINE void Write(int32_t* to, Integers x) { simd::Store(to, x); }
ALWAYS_INLINE void Write(Complex* to, Complexes z) {
  simd::Store(&to[0].real, simd::Shuffle<0, 4, 1, 5>(z.real, z.imag));
  simd::Store(&to[2].real, simd::Shuffle<2, 6, 3, 7>(z.real, z.imag));
}

float ElementOf(Floats);
int32_t ElementOf(Integers);
Bool ElementOf(Truths);
Complex ElementOf(Complexes);

// Reads the vectors of one input in turn.
template <typename T>
struct Reader : RowInput {
  ALWAYS_INLINE auto operator[](int32_t vector) const {
    return Read(reinterpret_cast<const T*>(data) + vector * simd::kLanes);
  }
  ALWAYS_INLINE void Advance(size_t count) { data += count * step; }
};

template <auto kOp, typename... In>
using Result = decltype(ElementOf(kOp(std::declval<Reader<In>>()[0]...)));

// V8's revectoriser needs two vectors in a step. That doubles the code, so of the functions that
// are not cheap only those that networks are made of take two.
template <auto kOp>
consteval bool TakesPairs() {
#ifdef __wasm_simd128__
  if constexpr (std::is_same_v<decltype(kOp), Floats (*)(Floats)>) {
    return kOp == simd::Exp || kOp == simd::Sigmoid || kOp == simd::Tanh || kOp == simd::Erf ||
           kOp == simd::Elu;
  }
#endif
  return false;
}

template <auto kOp, int32_t kCycles, typename Out, typename... In>
ALWAYS_INLINE void Loop(size_t count, Out* out, Reader<In>... inputs) {
  constexpr bool kNarrows = std::is_same_v<Out, Bool>;
  constexpr int32_t kVectors = kCycles == kCheap || kNarrows ? 4 : TakesPairs<kOp>() ? 2 : 1;
  constexpr size_t kStep = kVectors * simd::kLanes;
  static_assert(RowKernel::kGranule % kStep == 0);
  for (const Out* end = out + count; out != end; out += kStep, (inputs.Advance(kStep), ...)) {
    // All loads come before the stores, which they would otherwise have to wait for.
    std::array<decltype(kOp(inputs[0]...)), kVectors> results;
    simd::Unroll<kVectors>([&](int32_t i) INLINE_LAMBDA { results[i] = kOp(inputs[i]...); });
    if constexpr (kNarrows) {
      simd::StoreBools(out, results[0].mask, results[1].mask, results[2].mask, results[3].mask);
    } else {
      simd::Unroll<kVectors>([&](int32_t i)
                                 INLINE_LAMBDA { Write(out + i * simd::kLanes, results[i]); });
    }
  }
}

template <auto kOp, int32_t kCycles, typename... In>
MICRO_KERNEL [[gnu::flatten]] void Run(const RowInput* inputs, std::byte* out, size_t count) {
  [&]<size_t... kIndex>(std::index_sequence<kIndex...>) INLINE_LAMBDA {
    Loop<kOp, kCycles>(count, reinterpret_cast<Result<kOp, In...>*>(out),
                       Reader<In>{inputs[kIndex]}...);
  }(std::index_sequence_for<In...>());
}

}  // namespace row_internal

// The kernel of `kOp` for inputs of the types `In`. What `kOp` returns decides the output's dtype.
template <auto kOp, int32_t kCycles, typename... In>
constexpr RowKernel MakeRow(const char* name) {
  return {row_internal::Run<kOp, kCycles, In...>, kDTypeOf<row_internal::Result<kOp, In...>>,
          kCycles, sizeof...(In), name};
}

}  // namespace kernels::ops
