// What integer products take from XNNPACK.
#pragma once

#include <cstddef>
#include <cstdint>

namespace kernels::xnn {

// The relaxed dot product promises only seven bits of its second operand. What this processor makes
// of all eight: x86 with VNNI takes them as unsigned, ARM as signed, and other x86 saturates.
enum class ByteDot : uint8_t { kInexact, kUnsigned, kSigned };

// Not for the workers.
ByteDot ProbeByteDot();

// Bytes of [depth, columns], or of [columns, depth] where `stride` is 0.
struct ByteMatrix {
  const uint8_t* data;
  bool is_signed;
  size_t depth;
  size_t columns;
  size_t stride;
};

// Packs panels of `width` columns. Each has the negated sum of each column as an int32, and then
// `step` bytes of each column in turn. What the last panel and the last step lack is not written.
void PackBytes(const ByteMatrix& matrix, size_t width, size_t step, void* panels);

}  // namespace kernels::xnn
