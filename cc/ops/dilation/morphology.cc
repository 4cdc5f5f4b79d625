#include "cc/ops/dilation/morphology.h"

#include <algorithm>

#include "cc/ops/dilation/flat.h"
#include "cc/runtime/parallel.h"

namespace kernels::ops {
namespace {

using simd::Byte;
using enum MorphologyOperation;

// Erosion lays the element's origin on a pixel, and dilation the origin of the element turned by
// 180 degrees. That makes each the other's adjoint, so that an opening moves nothing.
WindowAxis AxisOf(Extreme extreme, int32_t cells, Range in, Range out) {
  const int32_t before = extreme == Extreme::kLeast ? cells / 2 : (cells - 1) / 2;
  return {in.size(), out.size(), cells, 1, 1, before + in.begin - out.begin};
}

// From the rows `in` of an image to the rows `out` of its extreme.
[[gnu::noinline]] FlatFilter FilterOf(const Morphology& morphology, Extreme extreme, Range in,
                                      Range out, ScratchLayout& layout) {
  const Range columns{0, morphology.width};
  const Window window{.rows = AxisOf(extreme, morphology.element_height, in, out),
                      .columns = AxisOf(extreme, morphology.element_width, columns, columns)};
  return {{DType::kUint8, 1, morphology.channels, window}, extreme, layout};
}

MICRO_KERNEL void SubtractRun(const Byte* a, const Byte* b, size_t count, Byte* out) {
  simd::Transform(
      count, out, [](simd::Bytes x, simd::Bytes y) { return simd::Subtract(x, y); }, a, b);
}

// `out` may be either input.
[[gnu::noinline]] void Subtract(const Byte* a, const Byte* b, size_t count, Byte* out) {
  constexpr size_t kRun = 16 << 10;
  ParallelFor(DivideRoundingUp(count, kRun), kRun / kVectorBytes,
              [&](size_t begin, size_t end, size_t) {
                for (size_t at = begin * kRun; at < end * kRun; at += kRun) {
                  SubtractRun(a + at, b + at, std::min(kRun, count - at), out + at);
                }
              });
}

}  // namespace

OperatorPtr PrepareMorphology(const Morphology& morphology) {
  const MorphologyOperation operation = morphology.operation;
  const bool is_single = operation == kDilate || operation == kErode;
  const bool is_chain = !is_single && operation != kGradient;
  const bool ends_by_eroding = operation == kErode || operation == kClose || operation == kBlackhat;
  const Extreme last_extreme = ends_by_eroding ? Extreme::kLeast : Extreme::kGreatest;
  const Extreme first_extreme = ends_by_eroding ? Extreme::kGreatest : Extreme::kLeast;

  // The first filter makes the rows `between`, which the last reads if the two are a chain.
  const Range all{0, morphology.height};
  const Range rows = morphology.rows;
  const int32_t margin = is_chain ? morphology.element_height / 2 : 0;
  const Range between{std::max(rows.begin - margin, 0), std::min(rows.end + margin, all.end)};
  ScratchLayout layout;
  ScratchLayout first_layout;
  const FlatFilter first = FilterOf(morphology, first_extreme, all, between, first_layout);
  const FlatFilter last =
      FilterOf(morphology, last_extreme, is_chain ? between : all, rows, layout);
  layout.Share(first_layout.bytes());

  const size_t row_bytes = static_cast<size_t>(morphology.width) * morphology.channels;
  const size_t cells = static_cast<size_t>(morphology.element_height) * morphology.element_width;
  const auto turned_cells = layout.Add<uint8_t>(cells);
  const auto first_result = layout.Add<Byte>(is_single ? 0 : between.size(), row_bytes);
  return MakeOperator(layout, [=](const Arguments& arguments) {
    const Byte* const x = arguments.input<Byte>(0);
    Byte* const out = arguments.output<Byte>();
    Byte* const other = first_result.In(arguments.scratch);
    // A filter turns its cells for erosion, where this op does for dilation.
    uint8_t* const element = turned_cells.In(arguments.scratch);
#pragma clang loop vectorize(disable) unroll(disable)
    for (size_t i = 0; i < cells; ++i) element[i] = arguments.input<uint8_t>(1)[cells - 1 - i];

    if (!is_single) first.Run(x, element, nullptr, other, arguments.scratch);
    last.Run(is_chain ? other : x, element, nullptr, out, arguments.scratch);
    const Byte* const image = x + rows.begin * row_bytes;
    const size_t count = rows.size() * row_bytes;
    if (operation == kGradient) Subtract(out, other, count, out);
    if (operation == kTophat) Subtract(image, out, count, out);
    if (operation == kBlackhat) Subtract(out, image, count, out);
  });
}

}  // namespace kernels::ops
