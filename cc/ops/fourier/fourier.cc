// A length that is no power of two takes Bluestein's way: since 2jk = j² + k² - (k - j)², the
// transform is a convolution between two multiplications by a chirp, and any longer transform can
// do that convolution.
#include "cc/ops/fourier/fourier.h"

#include <algorithm>
#include <bit>
#include <cstdint>

#include "cc/ops/fourier/power_of_two.h"
#include "cc/runtime/parallel.h"

namespace kernels::ops {
namespace {

// Both signals have room for whole vectors.
MICRO_KERNEL void MultiplyBy(Signal factors, size_t count, Signal x) {
  for (size_t i = 0; i < count; i += simd::kLanes) x.Store(i, Multiply(x.Load(i), factors.Load(i)));
}

void Clear(Signal x, size_t begin, size_t end) {
  std::fill(x.real + begin, x.real + end, 0.0f);
  std::fill(x.imag + begin, x.imag + end, 0.0f);
}

class Plan {
 public:
  Status Prepare(size_t length) {
    length_ = length;
    RETURN_IF_ERROR(
        transform_.Prepare(direct() ? length : std::bit_ceil(uint64_t{2} * length - 1)));
    RETURN_IF_ERROR(scratch_.Allocate(4, transform_.capacity()));
    return direct() ? Status::kOk : PrepareChirp();
  }

  Cost cost() const {
    return Cost{direct() ? 1 : 2} * transform_.length() * (4 + std::bit_width(transform_.length()));
  }

  MICRO_KERNEL void Run(const Complex* x, bool inverse, Complex* out, size_t thread) const {
    auto [signal, spare] = Signals(thread);
    const Signal input = inverse ? signal.Swapped() : signal;
    for (size_t i = 0; i < length_; ++i) {
      input.real[i] = x[i].real;
      input.imag[i] = x[i].imag;
    }
    if (direct()) {
      transform_.Run(signal, spare);
    } else {
      Convolve(signal, spare);
    }
    const Signal result = inverse ? signal.Swapped() : signal;
    const float divisor = inverse ? static_cast<float>(length_) : 1.0f;
    for (size_t i = 0; i < length_; ++i)
      out[i] = {result.real[i] / divisor, result.imag[i] / divisor};
  }

 private:
  bool direct() const { return std::has_single_bit(length_); }

  std::pair<Signal, Signal> Signals(size_t thread) const {
    const size_t capacity = transform_.capacity();
    return {Signal::In(scratch_.For(thread), capacity),
            Signal::In(scratch_.For(thread) + 2 * capacity, capacity)};
  }

  Status PrepareChirp() {
    const size_t padded = transform_.length();
    const size_t chirp_capacity = RoundUp(length_, simd::kLanes);
    RETURN_IF_ERROR(tables_.Allocate(2, chirp_capacity + padded));
    chirp_ = Signal::In(tables_.data(), chirp_capacity);
    response_ = Signal::In(tables_.data() + 2 * chirp_capacity, padded);
    RootsOfUnity roots;
    RETURN_IF_ERROR(roots.Prepare(int64_t{2} * length_));

    auto [filter, spare] = Signals(0);
    Clear(filter, 0, padded);
    // Dividing here spares the inverse transform from it.
    const float scale = 1.0f / static_cast<float>(padded);
    for (size_t k = 0; k < length_; ++k) {
      roots.Write(uint64_t{k} * k % (2 * length_), chirp_, k);
      const size_t mirror = (padded - k) & (padded - 1);
      filter.real[k] = filter.real[mirror] = chirp_.real[k] * scale;
      filter.imag[k] = filter.imag[mirror] = -chirp_.imag[k] * scale;
    }
    transform_.Run(filter, spare);
    std::copy_n(filter.real, padded, response_.real);
    std::copy_n(filter.imag, padded, response_.imag);
    return Status::kOk;
  }

  void Convolve(Signal& signal, Signal& spare) const {
    MultiplyBy(chirp_, length_, signal);
    Clear(signal, length_, transform_.length());
    transform_.Run(signal, spare);
    MultiplyBy(response_, transform_.length(), signal);
    signal = signal.Swapped();
    transform_.Run(signal, spare);
    signal = signal.Swapped();
    MultiplyBy(chirp_, length_, signal);
  }

  size_t length_ = 0;
  PowerOfTwoTransform transform_;
  ThreadScratch<float> scratch_;
  Buffer<float> tables_;
  Signal chirp_ = {};     // e^(-πik²/length)
  Signal response_ = {};  // The transform of its conjugate.
};

}  // namespace

Status Fourier(const Complex* x, size_t rows, size_t length, bool inverse, Complex* out) {
  Plan plan;
  RETURN_IF_ERROR(plan.Prepare(length));
  ParallelFor(rows, plan.cost(), [&](size_t begin, size_t end, size_t thread) {
    for (size_t row = begin; row < end; ++row)
      plan.Run(x + row * length, inverse, out + row * length, thread);
  });
  return Status::kOk;
}

}  // namespace kernels::ops
