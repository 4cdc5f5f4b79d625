// Dilation or erosion by a flat element. It cuts the images into tiles that stay in cache through
// all the passes of chords.h.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "cc/ops/candidates.h"
#include "cc/ops/dilation/chords.h"
#include "cc/ops/dilation/dilation.h"

namespace kernels::ops {

class FlatFilter {
 public:
  FlatFilter(const Dilation& geometry, Extreme extreme, ScratchLayout& layout);

  // For an element that fills its window.
  Cycles cost() const { return tile_cost_ * tiles(); }

  // `cells` has a byte for each tap, and is turned by 180 degrees for erosion, as a filter is.
  // `level` has a value for each channel, or is null for zeros. Threaded.
  void Run(const void* x, const uint8_t* cells, const void* level, void* out,
           std::byte* scratch) const;

 private:
  // The window without the taps that see only padding.
  struct Axis : WindowAxis {
    Axis(const WindowAxis& window, ptrdiff_t step);

    // Cuts the outputs into equal parts, each of which reads about `length` of the input.
    void Cut(int64_t length);
    // How much of the padded input so many outputs read.
    int32_t Reach(int32_t outputs) const { return (outputs - 1) * stride + span(); }
    Range Part(size_t index) const;
    // What lies inside the input of that which a part reads, counted from the start of that.
    Range Inside(Range part) const;

    // Among the cells.
    ptrdiff_t first_cell;
    ptrdiff_t cell_step;
    int32_t part_size;
    int32_t parts;
  };

  struct Job {
    const std::byte* x;
    std::byte* out;
    const std::byte* levels;
    std::span<const Rectangle> rectangles;
  };

  size_t tiles() const { return static_cast<size_t>(batch_) * rows_.parts * columns_.parts; }
  void CutIntoTiles();
  void Stage(const Job& job, size_t image, Range rows, Range columns, std::byte* plane) const;
  void RunTile(const Job& job, size_t tile, std::byte* planes) const;

  FlatKernels kernels_;
  int32_t batch_;
  size_t pixel_bytes_;
  Axis rows_;
  Axis columns_;
  // Of a tile, in bytes.
  int64_t pitch_;
  int64_t plane_step_;
  Cycles tile_cost_;
  ScratchArray<Rectangle> rectangles_;
  ScratchArray<std::byte> levels_;
  ScratchArray<std::byte> planes_;
};

}  // namespace kernels::ops
