// The output is cut into tiles that fit the first-level cache. An input that is dense over a tile
// is read in place. Any other is written out in full into a buffer, which is kept for as long as
// the tiles need the same values. So one dense loop serves every pattern of broadcasting.
#include "cc/ops/elementwise/map.h"

#include <algorithm>
#include <array>
#include <cstring>

#include "cc/base/loop_nest.h"
#include "cc/runtime/parallel.h"
#include "cc/simd/loops.h"

namespace kernels::ops {
namespace {

constexpr size_t kMaxInputs = 4;
constexpr size_t kGranule = RowKernel::kGranule;
constexpr size_t kTileBytes = 4096;
// Where no input needs a buffer, tiles only share the work among threads.
constexpr size_t kDenseTileLength = 8192;

using Nest = LoopNest<kMaxInputs>;
using Pointers = std::array<const void*, kMaxInputs>;

// Writes out `extent` steps along `axis`, with all the axes inside it. Returns where they end, and
// may write a vector beyond that.
template <typename T>
MICRO_KERNEL T* Expand(const Nest& nest, size_t input, int32_t axis, size_t extent, const T* from,
                       T* to) {
  if (axis > 1) {
    for (size_t i = 0; i < extent; ++i, from += nest.axis(axis).strides[input]) {
      to = Expand(nest, input, axis - 1, nest.axis(axis - 1).extent, from, to);
    }
    return to;
  }
  const size_t rows = axis == 0 ? 1 : extent;
  const size_t length = axis == 0 ? extent : nest.axis(0).extent;
  const ptrdiff_t row_stride = nest.axis(axis).strides[input];
  if (nest.axis(0).strides[input] != 0) {
    for (size_t row = 0; row < rows; ++row, from += row_stride, to += length) {
      simd::Copy(from, length, to);
    }
  } else if (length <= simd::kLanes) {
    for (size_t row = 0; row < rows; ++row, from += row_stride, to += length) {
      simd::Store(to, simd::Splat(*from));
    }
  } else {
    for (size_t row = 0; row < rows; ++row, from += row_stride, to += length) {
      const simd::Vec<T> value = *from;
      for (size_t i = 0; i < length; i += simd::kLanes) simd::Store(to + i, value);
    }
  }
  return to;
}

// Holds one input's values for a tile.
struct Expansion {
  const void* source = nullptr;
  size_t steps = 0;
  alignas(16) std::array<std::byte, kTileBytes + simd::kLanes * sizeof(Complex)> bytes;
};

class Tiling {
 public:
  Tiling(const RowKernel& kernel, std::initializer_list<Operand> inputs, Shape shape, void* out)
      : kernel_(kernel),
        inputs_(inputs.begin(), kernel.arrays),
        out_(static_cast<std::byte*>(out)),
        nest_(NestOf(inputs, shape)) {
    std::ranges::transform(inputs, starts_.begin(), &Operand::data);
    size_t widest = 1;
    for (const Operand& input : inputs_) widest = std::max(widest, SizeOf(input.dtype));
    const size_t capacity = kTileBytes / widest;
    dense_.fill(true);
    for (;; ++axis_) {
      const Nest::Axis& axis = nest_.axis(axis_);
      for (size_t i = 0; i < kMaxInputs; ++i) {
        dense_[i] = dense_[i] && static_cast<size_t>(axis.strides[i]) == step_length_;
      }
      // A tile of a single step would make inputs that are dense within it look otherwise.
      if (axis_ + 1 == nest_.rank() || step_length_ * axis.extent > capacity / 2) break;
      step_length_ *= axis.extent;
    }
    const bool expands =
        !std::all_of(dense_.begin(), dense_.begin() + inputs_.size(), std::identity());
    steps_ = (expands ? capacity : kDenseTileLength) / step_length_;
    if (steps_ > kGranule) steps_ -= steps_ % kGranule;
  }

  void Run() const {
    const Nest::Axis& axis = nest_.axis(axis_);
    const size_t extent = axis.extent;
    if (nest_.count() <= steps_ * step_length_ && axis_ + 1 == nest_.rank()) {
      std::array<Expansion, kMaxInputs> expansions;
      return RunTile({}, 0, extent, expansions);
    }
    const size_t tiles_per_axis = DivideRoundingUp(extent, steps_);
    const Nest outer = nest_.Outer(axis_ + 1);
    const Cost cost =
        extent * step_length_ / tiles_per_axis / simd::kLanes * kernel_.cycles_per_vector;
    ParallelFor(outer.count() * tiles_per_axis, cost, [&](size_t begin, size_t end, size_t) {
      std::array<Expansion, kMaxInputs> expansions;
      size_t line = begin / tiles_per_axis;
      size_t tile = begin;
      outer.ForEach(line, DivideRoundingUp(end, tiles_per_axis), [&](const Nest::Offsets& start) {
        for (; tile < std::min(end, (line + 1) * tiles_per_axis); ++tile) {
          const size_t step = (tile - line * tiles_per_axis) * steps_;
          Nest::Offsets offsets = start;
          for (size_t i = 0; i < kMaxInputs; ++i) offsets[i] += step * axis.strides[i];
          RunTile(offsets, (line * extent + step) * step_length_, std::min(steps_, extent - step),
                  expansions);
        }
        ++line;
      });
    });
  }

 private:
  static Nest NestOf(std::initializer_list<Operand> inputs, Shape shape) {
    std::array<Shape, kMaxInputs> shapes;
    std::ranges::transform(inputs, shapes.begin(), &Operand::shape);
    return Nest::Broadcast(shape, shapes);
  }

  [[gnu::noinline]] void RunTile(const Nest::Offsets& offsets, size_t out_offset, size_t steps,
                                 std::array<Expansion, kMaxInputs>& expansions) const {
    const size_t length = steps * step_length_;
    Pointers pointers = starts_;
    for (size_t i = 0; i < inputs_.size(); ++i) {
      pointers[i] = Advance(pointers[i], i, offsets[i]);
      if (!dense_[i] || length < kGranule) {
        pointers[i] = Expanded(i, pointers[i], steps, expansions[i]);
      }
    }
    const size_t out_size = SizeOf(kernel_.out_dtype);
    std::byte* out = out_ + out_offset * out_size;
    if (length < kGranule) {
      std::array<Complex, kGranule> padded;
      kernel_.run(pointers.data(), padded.data(), kGranule);
      std::memcpy(out, padded.data(), length * out_size);
      return;
    }
    kernel_.run(pointers.data(), out, length - length % kGranule);
    if (length % kGranule == 0) return;
    // The last granule overlaps the one before it.
    const size_t last = length - kGranule;
    for (size_t i = 0; i < inputs_.size(); ++i) pointers[i] = Advance(pointers[i], i, last);
    kernel_.run(pointers.data(), out + last * out_size, kGranule);
  }

  const void* Advance(const void* pointer, size_t input, size_t elements) const {
    return static_cast<const std::byte*>(pointer) + elements * SizeOf(inputs_[input].dtype);
  }

  const void* Expanded(size_t input, const void* source, size_t steps, Expansion& held) const {
    if (held.source == source && held.steps >= steps) return held.bytes.data();
    held.source = source;
    held.steps = steps;
    const auto expand = [&]<typename T>(T) {
      Expand(nest_, input, axis_, steps, static_cast<const T*>(source),
             reinterpret_cast<T*>(held.bytes.data()));
    };
    switch (SizeOf(inputs_[input].dtype)) {
      case sizeof(uint8_t):
        expand(uint8_t{});
        break;
      case sizeof(uint32_t):
        expand(uint32_t{});
        break;
      default:
        expand(uint64_t{});
    }
    return held.bytes.data();
  }

  const RowKernel& kernel_;
  std::span<const Operand> inputs_;
  Pointers starts_{};
  std::byte* out_;
  Nest nest_;
  // A tile is up to `steps_` steps along `axis_`, each of `step_length_` elements.
  int32_t axis_ = 0;
  size_t steps_;
  size_t step_length_ = 1;
  std::array<bool, kMaxInputs> dense_;
};

}  // namespace

void Map(const RowKernel& kernel, std::initializer_list<Operand> inputs, Shape shape, void* out) {
  if (shape.count() > 0) Tiling(kernel, inputs, shape, out).Run();
}

}  // namespace kernels::ops
