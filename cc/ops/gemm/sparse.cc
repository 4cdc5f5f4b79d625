#include "cc/ops/gemm/sparse.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "cc/base/check.h"
#include "cc/ops/gemm/zeros.h"
#include "cc/simd/loops.h"

namespace kernels::ops::gemm {
namespace {

using simd::kLanes;
using simd::Load;
using simd::Unroll;
using Floats = simd::Vec<float>;

// So many steps of a transposed block stay in the first-level cache while the columns pass.
constexpr size_t kMaxSteps = 144;

// The packed matrix is an array of these. It starts with the place of each group of columns. There,
// for each chunk of the depth, each column has a heading that is followed by its nonzeros. Between
// the places and the groups may come the sign of each value of the tensor.
union Entry {
  size_t group_start;
  uint64_t signs;
  struct {
    size_t column;
    size_t nonzeros;
  } heading;
  struct {
    // Into the transposed block, in bytes.
    size_t offset;
    float weight;
  } nonzero;
};

constexpr size_t kSignsPerEntry = 64;

// Columns with equal counts come together, so that the processor foresees where their loops end.
Entry* PackChunk(const float* by_column, size_t depth, size_t columns, Interval steps, Entry* to) {
  // The count of nonzeros and the column, in one number.
  std::array<uint32_t, kSparseGroupColumns> order;
  for (size_t column = 0; column < columns; ++column) {
    const size_t zeros = CountZeros(by_column + column * depth + steps.first, steps.count);
    const uint32_t key = (steps.count - zeros) * kSparseGroupColumns + column;
    uint32_t* end = order.data() + column;
    uint32_t* place = std::upper_bound(order.data(), end, key);
    std::copy_backward(place, end, end + 1);
    *place = key;
  }
  for (size_t i = 0; i < columns; ++i) {
    const size_t column = order[i] % kSparseGroupColumns;
    *to++ = {.heading = {column, order[i] / kSparseGroupColumns}};
    // A zero is written too, and then overwritten, which saves a branch that nobody could foresee.
    for (size_t k = steps.first; k < steps.end(); ++k) {
      const float weight = by_column[column * depth + k];
      *to = {.nonzero = {k * kSparseRows * sizeof(float), weight}};
      to += weight != 0 ? 1 : 0;
    }
  }
  return to;
}

// Writes the nonzeros of the `wanted` columns into a matrix that starts with the first of those.
void Scatter(const Entry* entries, size_t depth, size_t columns, Interval wanted,
             const MatrixView& view, float* tensor) {
  const size_t chunks = DivideRoundingUp(depth, EvenPiece(depth, kMaxSteps));
  for (size_t group = wanted.first / kSparseGroupColumns;
       group * kSparseGroupColumns < wanted.end(); ++group) {
    const Interval own = PieceAt(group * kSparseGroupColumns, kSparseGroupColumns, columns);
    const Entry* entry = entries + entries[group].group_start;
    for (size_t headings = chunks * own.count; headings > 0; --headings) {
      const auto [column, nonzeros] = entry++->heading;
      const size_t place = own.first + column - wanted.first;
      for (size_t i = 0; i < nonzeros && place < wanted.count; ++i) {
        const auto [offset, weight] = entry[i].nonzero;
        tensor[view.IndexOf(offset / (kSparseRows * sizeof(float)), place)] = weight;
      }
      entry += nonzeros;
    }
  }
}

// To [depth, kSparseRows]. Returns false if a value is not finite, and may if many are huge.
MICRO_KERNEL bool TransposeLeft(const IndirectMatrix& left, float* block) {
  Floats total = 0;
  for (size_t segment = 0; segment < left.segments; ++segment) {
    const float* const* pointers = left.pointers + segment * left.stride;
    for (size_t row = 0; row < left.rows; row += kLanes) {
      std::array<const float*, kLanes> from;
      Unroll<kLanes>([&](auto i)
                         INLINE_LAMBDA { from[i] = pointers[std::min(row + i, left.rows - 1)]; });
      float* to = block + segment * left.length * kSparseRows + row;
      simd::ForEachVector(left.length, [&](size_t k, size_t lanes) INLINE_LAMBDA {
        std::array<Floats, kLanes> v;
        Unroll<kLanes>([&](auto i) INLINE_LAMBDA { v[i] = simd::LoadFirst(from[i] + k, lanes); });
        total += (v[0] + v[1]) + (v[2] + v[3]);
        simd::Transpose(v[0], v[1], v[2], v[3]);
        Unroll<kLanes>([&](size_t i) INLINE_LAMBDA {
          if (i < lanes) simd::Store(to + k * kSparseRows + i * kSparseRows, v[i]);
        });
      });
    }
  }
  return std::isfinite(simd::SumOfLanes(total));
}

// Adds a chunk of a group to `sums`, which are [columns, kSparseRows]. The first chunk starts
// them. Returns the next chunk.
template <int32_t kVectors>
MICRO_KERNEL const Entry* AddChunk(const Entry* entry, size_t columns, const float* block,
                                   bool is_first, float* sums) {
  const auto* bytes = reinterpret_cast<const std::byte*>(block);
  for (; columns > 0; --columns) {
    const auto [column, nonzeros] = entry++->heading;
    float* own = sums + column * kSparseRows;
    std::array<Floats, kVectors> tile{};
    if (!is_first) {
      Unroll<kVectors>([&](auto i) INLINE_LAMBDA { tile[i] = Load(own + i * kLanes); });
    }
#pragma nounroll
    for (const Entry* end = entry + nonzeros; entry != end; ++entry) {
      const Floats weight = entry->nonzero.weight;
      const auto* values = reinterpret_cast<const float*>(bytes + entry->nonzero.offset);
      Unroll<kVectors>([&](auto i) INLINE_LAMBDA {
        tile[i] = simd::MulAdd(Load(values + i * kLanes), weight, tile[i]);
        simd::ComputeNow(tile[i]);
      });
    }
    Unroll<kVectors>([&](auto i) INLINE_LAMBDA { simd::Store(own + i * kLanes, tile[i]); });
  }
  return entry;
}

constexpr auto kChunkKernels = []<int32_t... kLess>(std::integer_sequence<int32_t, kLess...>) {
  return std::array{AddChunk<kLess + 1>...};
}(std::make_integer_sequence<int32_t, kSparseRows / kLanes>());

// Stores up to kLanes rows from sums that are [columns, kSparseRows].
template <bool kPlain>
MICRO_KERNEL void StoreTransposed(const float* sums, size_t rows, size_t columns,
                                  const Destination& destination) {
  Destination out = destination;
  // The depth is never cut into passes here.
  out.accumulates = false;
  if (kPlain) out.addend = nullptr;
  simd::ForEachVector(columns, [&](size_t column, size_t lanes) INLINE_LAMBDA {
    std::array<Floats, kLanes> v;
    const float* from = sums + column * kSparseRows;
    Unroll<kLanes>([&](auto i) INLINE_LAMBDA { v[i] = Load(from + i * kSparseRows); });
    simd::Transpose(v[0], v[1], v[2], v[3]);
    const Floats bias = LoadBias(out.bias, column, lanes);
    Unroll<kLanes>([&](size_t row) INLINE_LAMBDA {
      if (kPlain || row < rows) out.Store(row * out.row_stride + column, v[row], bias, lanes);
    });
  });
}

}  // namespace

bool SparsePays(size_t rows, size_t depth, size_t columns, size_t nonzeros) {
  // Fewer rows leave the sums' registers idle. A row is added up in one chain, which would cost a
  // longer one its accuracy.
  if (!Allows(Path::kSparseWeights) || rows < 24 || depth > 8192) return false;
  // Transposing has a cost at both ends.
  const double chunks = DivideRoundingUp(depth, kMaxSteps);
  const Cycles cost_of_row = 0.31 * nonzeros + columns * (1.17 + 0.5 * chunks) + 1.56 * depth;
  return cost_of_row < CostOfRow(depth, columns);
}

Status PackSparse(const float* tensor, const MatrixView& view, size_t depth, size_t columns,
                  size_t nonzeros, bool keeps_signs, CacheValue& packed) {
  const size_t groups = DivideRoundingUp(columns, kSparseGroupColumns);
  const size_t most_steps = EvenPiece(depth, kMaxSteps);
  const size_t signs = keeps_signs ? depth * columns : 0;
  const size_t first_group = groups + DivideRoundingUp(signs, kSignsPerEntry);
  const size_t count = first_group + DivideRoundingUp(depth, most_steps) * columns + nonzeros + 1;
  Buffer<Entry> entries;
  Buffer<float> by_column;
  RETURN_IF_ERROR(entries.Allocate(count));
  RETURN_IF_ERROR(by_column.Allocate(depth, std::min(columns, kSparseGroupColumns)));
  std::fill(entries.data() + groups, entries.data() + first_group, Entry{.signs = 0});
  for (size_t i = 0; i < signs; ++i) {
    entries[groups + i / kSignsPerEntry].signs |= uint64_t{std::signbit(tensor[i])}
                                                  << i % kSignsPerEntry;
  }
  Entry* to = entries.data() + first_group;
  for (size_t group = 0; group < groups; ++group) {
    const Interval own = PieceAt(group * kSparseGroupColumns, kSparseGroupColumns, columns);
    Pack(tensor, view.FromColumn(own.first), 0, {depth, own.count, 0}, by_column.data());
    entries[group].group_start = to - entries.data();
    for (size_t k = 0; k < depth; k += most_steps) {
      to = PackChunk(by_column.data(), depth, own.count, PieceAt(k, most_steps, depth), to);
    }
  }
  DCHECK(to + 1 == entries.data() + count);
  packed.data = entries.Release();
  packed.bytes = count * sizeof(Entry);
  return Status::kOk;
}

void UnpackSparse(const void* packed, const MatrixView& view, size_t depth, size_t columns,
                  float* tensor) {
  const auto* entries = static_cast<const Entry*>(packed);
  const Entry* signs = entries + DivideRoundingUp(columns, kSparseGroupColumns);
  for (size_t i = 0; i < depth * columns; ++i) {
    tensor[i] = (signs[i / kSignsPerEntry].signs >> i % kSignsPerEntry & 1) != 0 ? -0.0F : 0.0F;
  }
  Scatter(entries, depth, columns, {0, columns}, view, tensor);
}

PackedMatrix ExpandSparse(const void* packed, size_t depth, size_t columns, Interval wanted,
                          float* to) {
  std::fill_n(to, depth * wanted.count, 0);
  Scatter(static_cast<const Entry*>(packed), depth, columns, wanted, {1, depth}, to);
  return {to, {depth, wanted.count, 0}};
}

bool MultiplySparse(const IndirectMatrix& left, const void* packed, Interval columns,
                    const Destination& out, float* scratch) {
  DCHECK(left.rows <= kSparseRows && columns.first % kSparseGroupColumns == 0);
  const size_t depth = left.segments * left.length;
  float* block = scratch;
  float* sums = block + depth * kSparseRows;
  if (!TransposeLeft(left, block)) return false;

  const auto* entries = static_cast<const Entry*>(packed);
  const auto add_chunk = kChunkKernels[(left.rows - 1) / kLanes];
  const size_t most_steps = EvenPiece(depth, kMaxSteps);
  for (size_t done = 0; done < columns.count; done += kSparseGroupColumns) {
    const size_t count = std::min(kSparseGroupColumns, columns.count - done);
    const Entry* entry =
        entries + entries[(columns.first + done) / kSparseGroupColumns].group_start;
    for (size_t k = 0; k < depth; k += most_steps) {
      entry = add_chunk(entry, count, block, k == 0, sums);
    }
    for (size_t row = 0; row < left.rows; row += kLanes) {
      const bool plain = row + kLanes <= left.rows && out.addend == nullptr;
      const auto store = plain ? StoreTransposed<true> : StoreTransposed<false>;
      store(sums + row, left.rows - row, count, out.At(row, done));
    }
  }
  return true;
}

}  // namespace kernels::ops::gemm
