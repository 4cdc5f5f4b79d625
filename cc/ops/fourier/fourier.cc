#include "cc/ops/fourier/fourier.h"

#include <algorithm>
#include <array>
#include <bit>
#include <complex>
#include <cstdint>
#include <numbers>
#include <span>

#include "cc/ops/fourier/cyclic_convolution.h"
#include "cc/ops/fourier/power_of_two.h"
#include "cc/runtime/parallel.h"

namespace kernels::ops {
namespace {

Cost CostOfTransform(size_t length) { return Cost{length} * (4 + std::bit_width(length)); }

Complex Multiply(Complex a, Complex b) {
  return {a.real * b.real - a.imag * b.imag, a.real * b.imag + a.imag * b.real};
}

void Clear(Signal x, size_t begin, size_t end) {
  std::fill(x.real + begin, x.real + end, 0.0f);
  std::fill(x.imag + begin, x.imag + end, 0.0f);
}

class PowerOfTwoFourier final : public Operator {
 public:
  Status Prepare(size_t rows, size_t length, bool inverse) {
    COUNT_PATH("fourier/power-of-two");
    rows_ = rows;
    inverse_ = inverse;
    RETURN_IF_ERROR(transform_.Prepare(length));
    signals_ = scratch().AddPerThread<float>(ThreadsFor(rows, CostOfTransform(length)), 4,
                                             transform_.capacity());
    return Status::kOk;
  }

  void Run(const Arguments& arguments) const override {
    const size_t length = transform_.length();
    ParallelFor(rows_, CostOfTransform(length), [&](size_t begin, size_t end, size_t thread) {
      for (size_t row = begin; row < end; ++row) {
        RunRow(arguments.input<Complex>() + row * length, signals_.In(arguments.scratch, thread),
               arguments.output<Complex>() + row * length);
      }
    });
  }

 private:
  MICRO_KERNEL void RunRow(const Complex* x, float* storage, Complex* out) const {
    const size_t length = transform_.length();
    Signal signal = Signal::In(storage, transform_.capacity());
    Signal spare = signal.From(2 * transform_.capacity());
    const Signal input = inverse_ ? signal.Swapped() : signal;
    for (size_t i = 0; i < length; ++i) input.Set(i, x[i]);
    transform_.Run(signal, spare);
    const Signal result = inverse_ ? signal.Swapped() : signal;
    const float scale = inverse_ ? 1 / static_cast<float>(length) : 1;
    for (size_t i = 0; i < length; ++i) out[i] = {result.real[i] * scale, result.imag[i] * scale};
  }

  size_t rows_;
  bool inverse_;
  PowerOfTwoTransform transform_;
  ScratchArray<float> signals_;
};

// Bluestein's algorithm, for any length. Since 2jk = j² + k² - (k - j)², the transform is a
// convolution between two multiplications by a chirp, and a longer transform can do the
// convolution.
class ChirpFourier final : public Operator {
 public:
  Status Prepare(size_t rows, size_t length, bool inverse) {
    COUNT_PATH("fourier/chirp");
    rows_ = rows;
    length_ = length;
    inverse_ = inverse;
    Buffer<float> spare;
    RETURN_IF_ERROR(roots_.Prepare(int64_t{2} * length));
    RETURN_IF_ERROR(convolution_.Prepare(int64_t{2} * length - 1));
    RETURN_IF_ERROR(spare.Allocate(2, convolution_.spare_capacity()));
    // A single row's chirp is written to the output instead, to be multiplied there.
    if (rows > 1) {
      RETURN_IF_ERROR(chirp_.Allocate(length));
      WriteChirp(chirp_.data());
    }

    const size_t padded = convolution_.length();
    const Signal filter = convolution_.filter();
    const float scale = 1 / static_cast<float>(padded);
    Clear(filter, 0, padded);
    for (size_t k = 0; k < length; ++k) {
      const Complex chirp = rows > 1 ? chirp_[k] : Chirp(k);
      const Complex tap{chirp.real * scale, -chirp.imag * scale};
      filter.Set(k, tap);
      filter.Set(k > 0 ? padded - k : 0, tap);
    }
    convolution_.TransformFilter(Signal::In(spare.data(), convolution_.spare_capacity()));

    const int32_t threads = ThreadsFor(rows, row_cost());
    signals_ = scratch().AddPerThread<float>(threads, 2, convolution_.capacity());
    spares_ = scratch().AddPerThread<float>(threads, 2, convolution_.spare_capacity());
    return Status::kOk;
  }

  void Run(const Arguments& arguments) const override {
    auto* out = arguments.output<Complex>();
    if (rows_ == 1) WriteChirp(out);
    const Complex* chirp = rows_ == 1 ? out : chirp_.data();
    ParallelFor(rows_, row_cost(), [&](size_t begin, size_t end, size_t thread) {
      const Signal signal =
          Signal::In(signals_.In(arguments.scratch, thread), convolution_.capacity());
      const Signal spare =
          Signal::In(spares_.In(arguments.scratch, thread), convolution_.spare_capacity());
      for (size_t row = begin; row < end; ++row) {
        RunRow(arguments.input<Complex>() + row * length_, chirp, signal, spare,
               out + row * length_);
      }
    });
  }

 private:
  Cost row_cost() const { return 2 * CostOfTransform(convolution_.length()); }

  // e^(-πik²/length), or its conjugate for the inverse.
  Complex Chirp(size_t k) const {
    const Complex root = roots_[uint64_t{k} * k % (2 * length_)];
    return {root.real, inverse_ ? -root.imag : root.imag};
  }

  void WriteChirp(Complex* to) const {
    for (size_t k = 0; k < length_; ++k) to[k] = Chirp(k);
  }

  MICRO_KERNEL void RunRow(const Complex* x, const Complex* chirp, Signal signal, Signal spare,
                           Complex* out) const {
    const size_t length = length_;
    for (size_t i = 0; i < length; ++i) signal.Set(i, Multiply(x[i], chirp[i]));
    Clear(signal, length, convolution_.length());
    convolution_.Run(signal, spare);
    const float divisor = inverse_ ? static_cast<float>(length) : 1;
    for (size_t i = 0; i < length; ++i) {
      out[i] = Multiply({signal.real[i] / divisor, signal.imag[i] / divisor}, chirp[i]);
    }
  }

  size_t rows_;
  size_t length_;
  bool inverse_;
  RootsOfUnity roots_;
  CyclicConvolution convolution_;
  Buffer<Complex> chirp_;
  ScratchArray<float> signals_;
  ScratchArray<float> spares_;
};

// Up to this length the plain sums take no longer than Bluestein's two transforms.
constexpr size_t kShort = 12;

// In float64, so that each result is rounded only once.
OperatorPtr PrepareShortFourier(size_t rows, size_t length, bool inverse) {
  COUNT_PATH("fourier/short");
  std::array<std::complex<double>, kShort> roots;
  const auto count = static_cast<double>(length);
  for (size_t k = 0; k < length; ++k) {
    roots[k] =
        std::polar(inverse ? 1 / count : 1, (inverse ? 2 : -2) * std::numbers::pi * k / count);
  }
  return MakeOperator([=](const Arguments& arguments) {
    ParallelFor(rows * length, 3 * length, [&](size_t begin, size_t end, size_t) {
      for (size_t i = begin, k = begin % length; i < end; ++i, k = k + 1 < length ? k + 1 : 0) {
        double real = 0;
        double imag = 0;
#pragma nounroll
        for (size_t root = 0;
             const Complex x : std::span(arguments.input<Complex>() + i - k, length)) {
          real += x.real * roots[root].real() - x.imag * roots[root].imag();
          imag += x.real * roots[root].imag() + x.imag * roots[root].real();
          root += root + k < length ? k : k - length;
        }
        arguments.output<Complex>()[i] = {static_cast<float>(real), static_cast<float>(imag)};
      }
    });
  });
}

}  // namespace

OperatorPtr PrepareFourier(size_t rows, size_t length, bool inverse) {
  DCHECK(rows > 0 && length > 0);
  if (std::has_single_bit(length)) return Prepare<PowerOfTwoFourier>(rows, length, inverse);
  return length <= kShort ? PrepareShortFourier(rows, length, inverse)
                          : Prepare<ChirpFourier>(rows, length, inverse);
}

}  // namespace kernels::ops
