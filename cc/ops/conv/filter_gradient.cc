// The filter's gradient is the transposed matrix of patches times `dy`: a product that is small in
// its rows and columns, and as deep as the batch has pixels. So it is cut along its depth as well.
#include <algorithm>

#include "cc/ops/conv/gradients.h"
#include "cc/ops/conv/patches.h"
#include "cc/ops/gemm/product.h"
#include "cc/runtime/parallel.h"
#include "cc/simd/loops.h"

namespace kernels::ops::conv {
namespace {

// A task sums one slab of the gradient's rows over one group of the pixels, a chunk at a time.
// The cuts follow from the shapes alone, so the order of the sums is the same on any threads.
constexpr size_t kSlabRows = 180;
constexpr size_t kMaxChunkPixels = 120;
constexpr size_t kMaxChunkValues = 1 << 20;
constexpr size_t kWantedTasks = 16;

class Summation {
 public:
  Summation(const Convolution& conv, const float* x, const float* dy)
      : patches_(conv, x),
        dy_(dy),
        pixels_(conv.batch * conv.out_pixels()),
        rows_(conv.patch_size()),
        columns_(conv.out_channels),
        chunk_(std::min(pixels_, std::clamp<size_t>(kMaxChunkValues / rows_, 1, kMaxChunkPixels))),
        chunks_(DivideRoundingUp(pixels_, chunk_)),
        slabs_(DivideRoundingUp(rows_, kSlabRows)),
        groups_(std::min(chunks_, DivideRoundingUp(kWantedTasks, slabs_))) {}

  Status Run(float* gradient) {
    const size_t size = rows_ * columns_;
    // The first group sums into the gradient itself.
    Buffer<float> partial_sums;
    RETURN_IF_ERROR(partial_sums.Allocate(groups_ - 1, size));
    RETURN_IF_ERROR(patches_.Prepare());
    RETURN_IF_ERROR(starts_.Allocate(patches_.segments(), chunk_));
    RETURN_IF_ERROR(edge_copies_.Allocate(rows_, chunk_));
    RETURN_IF_ERROR(slab_.Allocate(std::min(rows_, kSlabRows), chunk_));
    RETURN_IF_ERROR(packed_dy_.Allocate(columns_, chunk_));

    const size_t tasks = groups_ * slabs_;
    const Cost task_cost = gemm::CostOfProducts(SaturatingProduct(size, pixels_)) / tasks;
    ParallelFor(tasks, task_cost, [&](size_t begin, size_t end, size_t thread) {
      for (size_t task = begin; task < end; ++task) {
        const size_t group = task / slabs_;
        float* sums = group == 0 ? gradient : partial_sums.data() + (group - 1) * size;
        SumGroup(group, task % slabs_ * kSlabRows, thread, sums);
      }
    });
    for (size_t group = 1; group < groups_; ++group) {
      simd::Transform(
          size, gradient, [](auto a, auto b) { return a + b; }, gradient,
          partial_sums.data() + (group - 1) * size);
    }
    return Status::kOk;
  }

 private:
  void SumGroup(uint64_t group, size_t first_row, size_t thread, float* sums) const {
    const size_t rows = std::min(kSlabRows, rows_ - first_row);
    std::array<const float*, kSlabRows> slab_rows;
    gemm::PointAtRows(slab_.For(thread), chunk_, rows, slab_rows.data());
    gemm::Destination out{sums + first_row * columns_, columns_};
    const size_t end = chunks_ * (group + 1) / groups_;
    for (size_t chunk = chunks_ * group / groups_; chunk < end; ++chunk) {
      const size_t first_pixel = chunk * chunk_;
      const size_t pixels = std::min(chunk_, pixels_ - first_pixel);
      FillSlab(first_pixel, pixels, first_row, rows, thread);
      const gemm::Matrix dy{dy_ + first_pixel * columns_, pixels, columns_};
      gemm::MultiplyBlock({slab_rows.data(), rows, pixels}, gemm::Pack(dy, packed_dy_.For(thread)),
                          out);
      out.write = gemm::Write::kAdd;
    }
  }

  // Copies a block of the transposed matrix of patches.
  void FillSlab(size_t first_pixel, size_t pixels, size_t first_row, size_t rows,
                size_t thread) const {
    const float** starts = starts_.For(thread);
    patches_.Locate({first_pixel, pixels, starts, chunk_, edge_copies_.For(thread)});
    const size_t length = patches_.segment_length();
    for (size_t done = 0; done < rows;) {
      const size_t segment = (first_row + done) / length;
      const size_t offset = (first_row + done) % length;
      const size_t count = std::min(length - offset, rows - done);
      gemm::TransposeRows(starts + segment * chunk_, offset, pixels, count,
                          slab_.For(thread) + done * chunk_, chunk_);
      done += count;
    }
  }

  Patches patches_;
  const float* dy_;
  size_t pixels_;
  size_t rows_;
  size_t columns_;
  size_t chunk_;
  size_t chunks_;
  size_t slabs_;
  size_t groups_;
  ThreadScratch<const float*> starts_;
  ThreadScratch<float> edge_copies_;
  ThreadScratch<float> slab_;
  ThreadScratch<float> packed_dy_;
};

}  // namespace

Status FilterGradient(const Convolution& conv, const float* x, const float* dy, float* gradient) {
  return Summation(conv, x, dy).Run(gradient);
}

}  // namespace kernels::ops::conv
