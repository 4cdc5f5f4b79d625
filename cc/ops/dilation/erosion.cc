// Erosion is the dilation of the image's negative by the reflected filter, made negative again.
#include <algorithm>

#include "cc/ops/dilation/dilation.h"
#include "cc/runtime/parallel.h"
#include "cc/simd/loops.h"

namespace kernels::ops {
namespace {

using simd::Vec;

// Reverses the order of values, and is its own inverse. Unlike -x, the complement of an integer
// cannot overflow; subtracting from zero gives no -0.
ALWAYS_INLINE Vec<float> Inverse(Vec<float> x) { return 0.0f - x; }
ALWAYS_INLINE Vec<int32_t> Inverse(Vec<int32_t> x) { return ~x; }

template <typename T>
MICRO_KERNEL void InvertRun(const T* from, size_t count, T* to) {
  simd::Transform(count, to, [](Vec<T> x) { return Inverse(x); }, from);
}

// `to` may be `from`.
void Invert(DType dtype, const void* from, size_t count, void* to) {
  ParallelFor(count, 1, [&](size_t begin, size_t end, size_t) {
    const auto invert = [&]<typename T>(T) {
      InvertRun(static_cast<const T*>(from) + begin, end - begin, static_cast<T*>(to) + begin);
    };
    dtype == DType::kInt32 ? invert(int32_t{}) : invert(float{});
  });
}

class Erosion final : public Operator {
 public:
  Status Prepare(const Dilation& geometry) {
    geometry_ = geometry;
    dilation_ = PrepareDilation(geometry);
    if (dilation_ == nullptr) return Status::kOutOfMemory;
    inverted_ = scratch().Add<std::byte>(geometry.batch, geometry.image_length(), kElementBytes);
    reflected_ = scratch().Add<std::byte>(geometry.taps(), geometry.depth, kElementBytes);
    dilation_scratch_ = scratch().Add<std::byte>(dilation_->scratch_bytes());
    return Status::kOk;
  }

  void Run(const Arguments& arguments) const override {
    std::byte* const inverted = inverted_.In(arguments.scratch);
    Invert(geometry_.dtype, arguments.inputs[0], geometry_.batch * geometry_.image_length(),
           inverted);

    std::byte* const reflected = reflected_.In(arguments.scratch);
    const size_t tap_bytes = geometry_.depth * kElementBytes;
    for (size_t tap = 0, mirror = geometry_.taps(); mirror-- > 0; ++tap) {
      std::copy_n(arguments.input<std::byte>(1) + tap * tap_bytes, tap_bytes,
                  reflected + mirror * tap_bytes);
    }

    const void* const inputs[] = {inverted, reflected};
    dilation_->Run({inputs, arguments.outputs, dilation_scratch_.In(arguments.scratch)});
    void* const out = arguments.outputs[0];
    Invert(geometry_.dtype, out, geometry_.out_rows() * geometry_.out_row_length(), out);
  }

 private:
  static constexpr size_t kElementBytes = sizeof(float);

  Dilation geometry_{};
  OperatorPtr dilation_;
  ScratchArray<std::byte> inverted_;
  ScratchArray<std::byte> reflected_;
  ScratchArray<std::byte> dilation_scratch_;
};

}  // namespace

OperatorPtr PrepareErosion(const Dilation& geometry) { return Prepare<Erosion>(geometry); }

}  // namespace kernels::ops
