#include "cc/ops/search/unique.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "cc/simd/loops.h"

namespace kernels::ops {
namespace {

// The same bits for values that count as equal.
uint32_t Canonical(int32_t value) { return value; }
uint32_t Canonical(float value) {
  return std::isnan(value) ? ~0U : std::bit_cast<uint32_t>(value + 0.0F);
}

// Finds, for each slice in turn, the first one that equals it, with an open hash table.
template <typename T>
class SliceSet {
 public:
  SliceSet(const Slices& slices, const T* x) : slices_(slices), x_(x) {}

  Status Allocate() {
    // At most half full.
    bits_ = std::bit_width(static_cast<uint32_t>(slices_.count)) + 1;
    RETURN_IF_ERROR(table_.Allocate(int64_t{1} << bits_));
    simd::Fill(table_.data(), size_t{1} << bits_, kFree);
    return Status::kOk;
  }

  int32_t FirstEqualTo(int32_t slice) {
    const size_t mask = (size_t{1} << bits_) - 1;
    for (size_t slot = Hash(slice) >> (64 - bits_);; slot = (slot + 1) & mask) {
      if (table_[slot] == kFree) return table_[slot] = slice;
      if (Equal(table_[slot], slice)) return table_[slot];
    }
  }

  const T* Run(int32_t outer, int32_t slice) const {
    return x_ + (outer * slices_.count + slice) * slices_.inner;
  }

 private:
  static constexpr int32_t kFree = -1;

  uint64_t Hash(int32_t slice) const {
    constexpr uint64_t kGoldenRatio = 0x9E37'79B9'7F4A'7C15;
    uint64_t hash = 0;
    for (int32_t outer = 0; outer < slices_.outer; ++outer) {
      for (int32_t i = 0; i < slices_.inner; ++i) {
        hash = (hash ^ Canonical(Run(outer, slice)[i])) * kGoldenRatio;
        hash ^= hash >> 32;
      }
    }
    return hash * kGoldenRatio;
  }

  bool Equal(int32_t a, int32_t b) const {
    for (int32_t outer = 0; outer < slices_.outer; ++outer) {
      for (int32_t i = 0; i < slices_.inner; ++i) {
        if (Canonical(Run(outer, a)[i]) != Canonical(Run(outer, b)[i])) return false;
      }
    }
    return true;
  }

  Slices slices_;
  const T* x_;
  Buffer<int32_t> table_;
  int32_t bits_ = 0;
};

}  // namespace

template <typename T>
Status Unique(const Slices& slices, const T* x, DistinctSlices<T>& distinct, int32_t* indices) {
  const auto [outer, count, inner] = slices;
  if (outer == 0 || count == 0 || inner == 0) {
    RETURN_IF_ERROR(distinct.values.Allocate(0));
    distinct.count = std::min(count, 1);
    simd::Fill(indices, count, 0);
    return Status::kOk;
  }
  SliceSet<T> set(slices, x);
  Buffer<int32_t> firsts;
  RETURN_IF_ERROR(set.Allocate());
  RETURN_IF_ERROR(firsts.Allocate(count));
  for (int32_t slice = 0; slice < count; ++slice) {
    firsts[slice] = set.FirstEqualTo(slice);
    if (firsts[slice] == slice) ++distinct.count;
  }

  RETURN_IF_ERROR(distinct.values.Allocate(outer, distinct.count, inner));
  int32_t found = 0;
  for (int32_t slice = 0; slice < count; ++slice) {
    indices[slice] = firsts[slice] == slice ? found++ : indices[firsts[slice]];
    if (firsts[slice] != slice) continue;
    for (int32_t i = 0; i < outer; ++i) {
      simd::Copy(set.Run(i, slice), inner,
                 &distinct.values[(i * distinct.count + indices[slice]) * inner]);
    }
  }
  return Status::kOk;
}

template Status Unique(const Slices&, const float*, DistinctSlices<float>&, int32_t*);
template Status Unique(const Slices&, const int32_t*, DistinctSlices<int32_t>&, int32_t*);

}  // namespace kernels::ops
