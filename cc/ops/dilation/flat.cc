#include "cc/ops/dilation/flat.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <utility>

#include "cc/ops/copy/block.h"
#include "cc/runtime/parallel.h"

namespace kernels::ops {
namespace {

constexpr int64_t kCacheLine = 64;

// Neighbouring tiles repeat the work on the margin that they share. So a tile is this many windows
// long, or fewer where that would make it larger than kLargeTileBytes.
constexpr double kMostWindows = 7;
constexpr double kLargeTileBytes = 4 << 20;

// Under a small element, a tile is about as large as the first-level cache. Its rows are long, for
// prefetching.
constexpr int64_t kSmallTileBytes = 24 << 10;
constexpr int64_t kRowBytes = 2 << 10;

// Rounded up.
int32_t Log2(int32_t taps) { return std::bit_width(static_cast<uint32_t>(taps - 1)); }

}  // namespace

[[gnu::noinline]] FlatFilter::Axis::Axis(const WindowAxis& window, ptrdiff_t step)
    : WindowAxis(window), cell_step(step) {
  // If every tap sees only padding, any one of them will do.
  const int32_t first = std::min(Taps(out - 1).begin, filter - 1);
  first_cell = (step < 0 ? first - (filter - 1) : first) * step;
  filter = std::max(Taps(0).end - first, 1);
  pad -= first * dilation;
}

[[gnu::noinline]] void FlatFilter::Axis::Cut(int64_t length) {
  const int64_t outputs = std::max<int64_t>((length - span()) / stride + 1, 1);
  part_size = DivideRoundingUp<int32_t>(out, std::max<int64_t>((out + outputs / 2) / outputs, 1));
  parts = DivideRoundingUp(out, part_size);
}

Range FlatFilter::Axis::Part(size_t index) const {
  const int32_t begin = index * part_size;
  return {begin, begin + std::min(part_size, out - begin)};
}

[[gnu::noinline]] Range FlatFilter::Axis::Inside(Range part) const {
  const int32_t start = Input(part.begin);
  const int32_t reach = Reach(part.size());
  return {std::clamp(-start, 0, reach), std::clamp(in - start, 0, reach)};
}

FlatFilter::FlatFilter(const Dilation& geometry, Extreme extreme, ScratchLayout& layout)
    : kernels_(FlatKernelsFor(geometry.dtype, extreme)),
      batch_(geometry.batch),
      pixel_bytes_(geometry.depth * SizeOf(geometry.dtype)),
      rows_(geometry.window.rows,
            (extreme == Extreme::kLeast ? -1 : 1) * geometry.window.columns.filter),
      columns_(geometry.window.columns, extreme == Extreme::kLeast ? -1 : 1) {
  // An image one pixel wide is also a single row, which needs staging only once.
  if (Window{.planes = columns_}.is_planar()) std::swap(rows_, columns_);
  CutIntoTiles();

  const int32_t height = rows_.Reach(rows_.part_size);
  const int64_t tile_bytes = SaturatingProduct(pitch_, height);
  plane_step_ = RoundUp<int64_t>(tile_bytes + kFlatStepBytes, kCacheLine);
  const Cycles per_vector = 3 + 1.4 * (Log2(rows_.filter) + Log2(columns_.filter));
  const Cycles copying = columns_.stride > 1 ? 2.0 * rows_.part_size * columns_.part_size : 0;
  tile_cost_ = per_vector * tile_bytes / kVectorBytes + copying + 24.0 * height + 400;

  rectangles_ = layout.Add<Rectangle>(rows_.filter, DivideRoundingUp(columns_.filter, 2));
  levels_ = layout.Add<std::byte>(pitch_ + kVectorBytes);
  planes_ = layout.AddPerThread<std::byte>(ThreadsFor(tiles(), tile_cost_),
                                           ChordTile::kPlanes * plane_step_ + kCacheLine);
}

void FlatFilter::CutIntoTiles() {
  const auto window_bytes =
      static_cast<double>(SaturatingProduct(rows_.span(), columns_.span(), pixel_bytes_));
  const auto windows = static_cast<int64_t>(
      std::clamp(std::sqrt(kLargeTileBytes / window_bytes), 2.0, kMostWindows));
  columns_.Cut(std::max<int64_t>(windows * columns_.span(), kRowBytes / pixel_bytes_));
  pitch_ = SaturatingProduct(columns_.Reach(columns_.part_size), pixel_bytes_);
  // An odd number of cache lines keeps the rows aligned, and spreads them over the cache's sets.
  if (pitch_ > 2 * kCacheLine) pitch_ = RoundUp(pitch_, kCacheLine) | kCacheLine;
  rows_.Cut(std::max(windows * rows_.span(), kSmallTileBytes / pitch_));
}

void FlatFilter::Run(const void* x, const uint8_t* cells, const void* level, void* out,
                     std::byte* scratch) const {
  COUNT_PATH("dilation/flat");
  std::byte* const levels = levels_.In(scratch);
  const size_t pitch = pitch_;
  std::memset(levels, 0, pitch + kVectorBytes);
  if (level != nullptr) {
    CopyBlock({AddressesOf(level, levels), pixel_bytes_, pitch / pixel_bytes_, {0, pixel_bytes_}});
  }
  const Cells element{cells + rows_.first_cell + columns_.first_cell, rows_.filter, columns_.filter,
                      rows_.cell_step, columns_.cell_step};
  const Job job{static_cast<const std::byte*>(x), static_cast<std::byte*>(out), levels,
                FindRectangles(element, rectangles_.In(scratch))};
  ParallelFor(tiles(), tile_cost_, [&](size_t begin, size_t end, size_t thread) {
    std::byte* planes = planes_.In(scratch, thread);
    planes += -reinterpret_cast<uintptr_t>(planes) % kCacheLine;
    for (size_t tile = begin; tile < end; ++tile) RunTile(job, tile, planes);
  });
}

// Fills the plane from start to end, since each call spills into what follows. The last may spill
// part of a row into the next plane, which holds nothing yet.
void FlatFilter::Stage(const Job& job, size_t image, Range rows, Range columns,
                       std::byte* plane) const {
  const size_t pitch = pitch_;
  std::byte* const end = plane + rows_.Reach(rows.size()) * pitch;
  const auto pad = [&](std::byte* from, const std::byte* to) {
    kernels_.stage({.from = job.x,
                    .from_pitch = 0,
                    .from_end = job.x,
                    .rows = 1,
                    .bytes = 0,
                    .levels = job.levels,
                    .to = from,
                    .to_pitch = static_cast<size_t>(to - from)});
  };
  const Range down = rows_.Inside(rows);
  const Range across = columns_.Inside(columns);
  // Under an element with no cells, no pixel takes part.
  if (down.empty() || across.empty() || job.rectangles.empty()) return pad(plane, end);

  const size_t in_pitch = columns_.in * pixel_bytes_;
  const size_t top = image * rows_.in + (rows_.Input(rows.begin) + down.begin);
  const size_t left = columns_.Input(columns.begin) + across.begin;
  std::byte* const corner = plane + down.begin * pitch + across.begin * pixel_bytes_;
  pad(plane, corner);
  kernels_.stage({.from = job.x + top * in_pitch + left * pixel_bytes_,
                  .from_pitch = in_pitch,
                  .from_end = job.x + batch_ * (rows_.in * in_pitch),
                  .rows = static_cast<size_t>(down.size()),
                  .bytes = across.size() * pixel_bytes_,
                  .levels = job.levels,
                  .to = corner,
                  .to_pitch = pitch});
  pad(plane + down.end * pitch, end);
}

void FlatFilter::RunTile(const Job& job, size_t tile, std::byte* planes) const {
  const Range columns = columns_.Part(tile % columns_.parts);
  const Range rows = rows_.Part(tile / columns_.parts % rows_.parts);
  const size_t image = tile / columns_.parts / rows_.parts;
  Stage(job, image, rows, columns, planes);

  const size_t pitch = pitch_;
  const size_t row_step = rows_.stride * pitch;
  const size_t column_step = columns_.stride * pixel_bytes_;
  const Range down = rows_.Inside(rows);
  static constexpr Rectangle kOneCell{1, 1, 0, 0};
  ChordPasses passes(kernels_,
                     {.planes = planes,
                      .plane_step = static_cast<size_t>(plane_step_),
                      .in_bytes = rows_.Reach(rows.size()) * pitch,
                      .image_begin = down.begin * pitch,
                      .image_end = down.end * pitch,
                      .out_bytes = (rows.size() - 1) * row_step +
                                   (columns.size() - 1) * column_step + pixel_bytes_,
                      .row_step = rows_.dilation * pitch,
                      .column_step = columns_.dilation * pixel_bytes_},
                     job.rectangles.empty() ? std::span(&kOneCell, 1) : job.rectangles);

  const size_t out_pitch = columns_.out * pixel_bytes_;
  const size_t row_bytes = columns.size() * pixel_bytes_;
  const size_t height = rows.size();
  std::byte* const out =
      job.out + (image * rows_.out + rows.begin) * out_pitch + columns.begin * pixel_bytes_;
  if (columns_.stride > 1) {
    CopyBlock({AddressesOf(passes.Merge(), out),
               pixel_bytes_,
               static_cast<size_t>(columns.size()),
               {column_step, pixel_bytes_},
               height,
               {row_step, out_pitch}});
  } else if (row_bytes < kFlatStepBytes) {
    CopyBlock({AddressesOf(passes.Merge(), out), row_bytes, height, {row_step, out_pitch}});
  } else {
    for (size_t row = 0; row < height; ++row) {
      kernels_.combine(planes + row * row_step, passes.offsets(), row_bytes, out + row * out_pitch);
    }
  }
}

}  // namespace kernels::ops
