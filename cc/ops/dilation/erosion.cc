#include "cc/ops/dilation/erosion.h"

#include <algorithm>
#include <utility>

#include "cc/ops/dilation/values.h"
#include "cc/runtime/parallel.h"

namespace kernels::ops {
namespace {

using simd::Vec;

// Reverses the order of values, and is its own inverse. Unlike -x, the complement of an integer
// cannot overflow; subtracting from zero gives no -0.
ALWAYS_INLINE Vec<float> Inverse(Vec<float> x) { return 0.0f - x; }
ALWAYS_INLINE Vec<int32_t> Inverse(Vec<int32_t> x) { return ~x; }
ALWAYS_INLINE simd::Bytes Inverse(simd::Bytes x) { return ~x; }

template <typename T>
MICRO_KERNEL void InvertRun(const T* from, size_t count, T* to) {
  simd::Transform(count, to, [](simd::VectorOf<T> x) { return Inverse(x); }, from);
}

// `to` may be `from`.
void Invert(DType dtype, const void* from, size_t count, void* to) {
  ParallelFor(count, 1, [&](size_t begin, size_t end, size_t) {
    WithValueType(dtype, [&]<typename T>(T) {
      InvertRun(static_cast<const T*>(from) + begin, end - begin, static_cast<T*>(to) + begin);
    });
  });
}

}  // namespace

OperatorPtr PrepareErosionBy(OperatorPtr dilation, const Dilation& geometry) {
  const size_t value_bytes = SizeOf(geometry.dtype);
  ScratchLayout layout;
  // First, so that the dilation finds its scratch where this operator's starts.
  layout.Add<std::byte>(dilation->scratch_bytes());
  const auto image = layout.Add<std::byte>(geometry.batch, geometry.image_length(), value_bytes);
  const auto filter = layout.Add<std::byte>(geometry.taps(), geometry.depth, value_bytes);
  return MakeOperator(layout, [=, dilation = std::move(dilation)](const Arguments& arguments) {
    std::byte* const inverted = image.In(arguments.scratch);
    Invert(geometry.dtype, arguments.inputs[0], geometry.batch * geometry.image_length(), inverted);

    std::byte* const reflected = filter.In(arguments.scratch);
    const size_t tap_bytes = geometry.depth * value_bytes;
    for (size_t tap = 0, mirror = geometry.taps(); mirror-- > 0; ++tap) {
      std::copy_n(arguments.input<std::byte>(1) + tap * tap_bytes, tap_bytes,
                  reflected + mirror * tap_bytes);
    }

    const void* const inputs[] = {inverted, reflected};
    dilation->Run({inputs, arguments.outputs, arguments.scratch});
    void* const out = arguments.outputs[0];
    Invert(geometry.dtype, out, geometry.out_rows() * geometry.out_row_length(), out);
  });
}

}  // namespace kernels::ops
