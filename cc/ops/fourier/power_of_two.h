// The fast Fourier transform of a length that is a power of two.
#pragma once

#include <cstddef>
#include <cstdint>

#include "cc/base/dtype.h"
#include "cc/base/status.h"
#include "cc/runtime/memory.h"
#include "cc/simd/complexes.h"

namespace kernels::ops {

// An array of complex numbers with its parts apart, so that vectors need no shuffles.
struct Signal {
  float* real;
  float* imag;

  // Both parts within one array of `2 * capacity` floats.
  static Signal In(float* storage, size_t capacity) { return {storage, storage + capacity}; }

  // The inverse transform is the forward one of the swapped signal, swapped back.
  Signal Swapped() const { return {imag, real}; }

  Signal From(size_t i) const { return {real + i, imag + i}; }

  void Set(size_t i, Complex z) const {
    real[i] = z.real;
    imag[i] = z.imag;
  }

  ALWAYS_INLINE simd::Complexes Load(size_t i) const {
    return {simd::Load(real + i), simd::Load(imag + i)};
  }
  ALWAYS_INLINE simd::Complexes Splat(size_t i) const { return {real[i], imag[i]}; }
  ALWAYS_INLINE void Store(size_t i, simd::Complexes z) const {
    simd::Store(real + i, z.real);
    simd::Store(imag + i, z.imag);
  }
};

// e^(-2πik/order) for any k below `order`, as a product from two tables of about √order entries.
class RootsOfUnity {
 public:
  Status Prepare(int64_t order);
  Complex operator[](size_t k) const;

 private:
  struct Root {
    double real;
    double imag;
  };

  int32_t fine_bits_ = 0;
  Buffer<Root> fine_;
  Buffer<Root> coarse_;
};

class PowerOfTwoTransform {
 public:
  // Whole vectors overrun the shortest lengths.
  static constexpr size_t kOverrun = 16;

  Status Prepare(int64_t length);

  size_t length() const { return length_; }
  // The elements that a signal has room for.
  size_t capacity() const { return length_ + kOverrun; }

  // Overwrites both signals, and leaves the result in `signal`, which may swap places with `spare`.
  void Run(Signal& signal, Signal& spare) const;

 private:
  // The powers 1, 2 or 3 of the first quarter of the roots of unity.
  Signal Twiddles(size_t power) const;

  void FirstPass(Signal x, Signal y) const;
  void Pass(Signal x, Signal y, size_t stride) const;

  size_t length_ = 0;
  Buffer<float> twiddles_;
};

}  // namespace kernels::ops
