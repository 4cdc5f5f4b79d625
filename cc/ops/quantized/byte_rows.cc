#include "cc/ops/quantized/byte_rows.h"

#include <algorithm>
#include <cstring>

#include "cc/ops/quantized/byte_panels.h"
#include "cc/ops/window/merge_axes.h"
#include "cc/simd/bytes.h"
#include "cc/simd/integers.h"
#include "cc/simd/loops.h"

namespace kernels::ops::quantized {
namespace {

using simd::Byte;
constexpr size_t kVectorBytes = simd::kByteLanes;

// Runs are short, so they are written in whole vectors, and the next one overwrites the excess.
ALWAYS_INLINE Byte* AppendRepeats(Byte* to, Byte byte, size_t count) {
#pragma nounroll
  for (size_t i = 0; i < count; i += kVectorBytes) simd::Store(to + i, simd::Splat(byte));
  return to + count;
}

// Reads nothing from `end` on.
ALWAYS_INLINE Byte* AppendRun(Byte* to, const Byte* from, size_t count, const Byte* end) {
  if (static_cast<size_t>(end - from) < count + kVectorBytes) [[unlikely]] {
    return std::copy_n(from, count, to);
  }
#pragma nounroll
  for (size_t i = 0; i < count; i += kVectorBytes) simd::Store(to + i, simd::Load(from + i));
  return to + count;
}

// Of the bytes as unsigned ones, once they are flipped.
MICRO_KERNEL uint32_t SumOf(const uint8_t* bytes, size_t count, uint8_t flip) {
  constexpr size_t kAtOnce = 2 * simd::kLanes;
  simd::Vec<int32_t> sums = 0;
  size_t i = 0;
  for (; i + kAtOnce <= count; i += kAtOnce) {
    sums = simd::Add(sums, simd::DotShorts(simd::LoadWidened(bytes + i) ^ flip, 1));
  }
  uint32_t sum = __builtin_reduce_add(simd::BitCast<uint32_t>(sums));
#pragma clang loop vectorize(disable) unroll(disable)
  for (; i < count; ++i) sum += bytes[i] ^ flip;
  return sum;
}

// `count` is a multiple of kStepBytes, here and below.
MICRO_KERNEL void Flip(const uint8_t* from, size_t count, uint8_t* to) {
  simd::Transform(
      count / kStepBytes, reinterpret_cast<uint32_t*>(to),
      [](simd::Vec<uint32_t> bytes) { return bytes ^ 0x80808080; },
      reinterpret_cast<const uint32_t*>(from));
}

MICRO_KERNEL void Widen(const uint8_t* from, size_t count, uint8_t flip, int16_t* to) {
  size_t i = 0;
  for (; i + 2 * kStepBytes <= count; i += 2 * kStepBytes) {
    const simd::Shorts shorts = simd::LoadWidened(from + i) ^ flip;
    std::memcpy(to + i, &shorts, sizeof shorts);
  }
  if (i < count) simd::Store(to + i, simd::Convert<int16_t>(simd::Load(from + i) ^ flip));
}

}  // namespace

void ByteRows::Prepare(const Convolution& conv, const Tiles& tiles, size_t block_rows,
                       int32_t threads, ScratchLayout& scratch) {
  conv_ = conv;
  tiles_ = tiles;
  stride_ = RoundUp(conv.patch_size(), kStepBytes);
  lie_in_place_ =
      conv.groups == 1 && conv.in_channels == stride_ && conv.window.EveryAxis(IsPointwise);
  bytes_ =
      scratch.AddPerThread<uint8_t>(threads, SaturatingProduct(block_rows, stride_) + kVectorBytes);
  shorts_ = scratch.AddPerThread<int16_t>(threads, tiles.takes_shorts ? block_rows : 0, stride_);
  sums_ = scratch.AddPerThread<int32_t>(threads, block_rows);
}

// What rounds a row up to whole steps is left as it is, since it meets weights of 0.
MICRO_KERNEL void ByteRows::Gather(const void* images, const Request& request, uint8_t* to) const {
  const auto* x = static_cast<const Byte*>(images);
  const WindowAxis rows = conv_.window.rows;
  const WindowAxis columns = conv_.window.columns;
  const size_t channels = conv_.in_channels;
  const size_t length = conv_.group_inputs();
  const Byte* const end = x + conv_.in_pixels() * channels;
  const bool are_adjacent = columns.dilation == 1 && length == channels;
  const Byte pad = request.zero_point;
  const Range interior = columns.Interior();
  int32_t out_column = request.pixels.first % columns.out;
  int32_t out_row = request.pixels.first / columns.out % rows.out;
  size_t image = request.pixels.first / columns.out / rows.out;
  for (size_t done = 0; done < request.pixels.count; ++done) {
    const Range taps =
        interior.contains(out_column) ? Range{0, columns.filter} : columns.Taps(out_column);
    const int32_t at_once = are_adjacent ? taps.size() : 1;
    Byte* next = reinterpret_cast<Byte*>(to) + done * stride_;
#pragma nounroll
    for (int32_t row_tap = 0; row_tap < rows.filter; ++row_tap) {
      const int32_t row = rows.Input(out_row, row_tap);
      const Range inside = Range{0, rows.in}.contains(row) ? taps : Range{0, 0};
      next = AppendRepeats(next, pad, inside.begin * length);
#pragma nounroll
      for (int32_t tap = inside.begin; tap < inside.end; tap += at_once) {
        const size_t pixel = (image * rows.in + row) * columns.in + columns.Input(out_column, tap);
        next =
            AppendRun(next, x + pixel * channels + request.group * length, at_once * length, end);
      }
      next = AppendRepeats(next, pad, (columns.filter - inside.end) * length);
    }
    if (++out_column < columns.out) continue;
    out_column = 0;
    if (++out_row < rows.out) continue;
    out_row = 0;
    ++image;
  }
}

Left ByteRows::Get(const Arguments& arguments, size_t thread, const Request& request) const {
  const auto [first, count] = request.pixels;
  uint8_t* own = bytes_.In(arguments.scratch, thread);
  const uint8_t* bytes = lie_in_place_ ? arguments.input<uint8_t>() + first * stride_ : own;
  if (!lie_in_place_) Gather(arguments.input<uint8_t>(), request, own);

  const bool is_signed = conv_.dtype == DType::kInt8;
  const uint8_t to_unsigned = is_signed ? kSignBit : 0;
  const uint32_t zero_point = request.zero_point ^ to_unsigned;
  int32_t* sums = sums_.In(arguments.scratch, thread);
  const size_t depth = conv_.patch_size();
  for (size_t row = 0; request.wants_sums && row < count; ++row) {
    sums[row] = SumOf(bytes + row * stride_, depth, to_unsigned) - depth * zero_point;
  }

  Left left{reinterpret_cast<const std::byte*>(bytes), stride_, count,
            static_cast<int32_t>(zero_point) - (tiles_.takes_signed ? kSignBit : 0), sums};
  if (tiles_.takes_shorts) {
    int16_t* shorts = shorts_.In(arguments.scratch, thread);
    Widen(bytes, count * stride_, to_unsigned, shorts);
    left.data = reinterpret_cast<const std::byte*>(shorts);
    left.stride *= sizeof(int16_t);
  } else if (is_signed != tiles_.takes_signed) {
    Flip(bytes, count * stride_, own);
    left.data = reinterpret_cast<const std::byte*>(own);
  }
  return left;
}

}  // namespace kernels::ops::quantized
