// The filter's gradient is the transposed im2col matrix times `dy`: a GEMM that is small in its
// rows and columns, and as deep as the batch has pixels. So threads share out its depth as well.
#include <algorithm>
#include <array>

#include "cc/ops/conv/algorithms.h"
#include "cc/ops/conv/im2col.h"
#include "cc/runtime/parallel.h"
#include "cc/simd/loops.h"

namespace kernels::ops::conv {
namespace {

using gemm::Interval;
using gemm::PieceAt;

// A task sums one slab of a group's rows over one share of the pixels, a chunk at a time. The cuts
// follow from the shapes alone, so the order of the sums is the same on any number of threads.
constexpr size_t kSlabRows = 180;
constexpr size_t kMaxChunkPixels = 120;
constexpr size_t kMaxChunkValues = 1 << 20;
constexpr size_t kWantedTasks = 16;
static_assert(kSlabRows % gemm::kTileRows == 0);

class FilterGradient final : public Operator {
 public:
  Status Prepare(const Convolution& conv) {
    COUNT_PATH("conv/filter gradient");
    conv_ = conv;
    const size_t pixels = conv.out_pixels();
    const size_t rows = conv.patch_size();
    chunk_ = std::min(pixels, std::clamp<size_t>(kMaxChunkValues / rows, 1, kMaxChunkPixels));
    chunks_ = DivideRoundingUp(pixels, chunk_);
    slabs_ = DivideRoundingUp(rows, kSlabRows);
    shares_ = std::min(chunks_, DivideRoundingUp(kWantedTasks, slabs_ * conv.groups));
    task_cost_ = gemm::CostOfMultiplyAdds(SaturatingProduct(size(), pixels)) / tasks();

    const int32_t threads = ThreadsFor(tasks(), task_cost_);
    im2col_.Prepare(conv, scratch());
    // The first share sums into the gradient itself.
    partial_sums_ = scratch().Add<float>(shares_ - 1, size());
    pointers_ = scratch().AddPerThread<const float*>(threads, im2col_.segments(), chunk_);
    copies_ = scratch().AddPerThread<float>(threads, im2col_.copies_rows() ? rows : 0, chunk_);
    slab_ = scratch().AddPerThread<float>(threads, std::min(rows, kSlabRows), chunk_);
    packed_dy_ = scratch().AddPerThread<float>(
        threads, RoundUp(conv.group_outputs(), gemm::kPanelWidth), chunk_);
    return Status::kOk;
  }

  void Run(const Arguments& arguments) const override {
    float* gradient = arguments.output();
    const auto sums_of = [&](size_t share) {
      return share == 0 ? gradient : partial_sums_.In(arguments.scratch) + (share - 1) * size();
    };
    im2col_.FillPadding(arguments.scratch);
    ParallelFor(tasks(), task_cost_, [&](size_t begin, size_t end, size_t thread) {
      for (size_t task = begin; task < end; ++task) {
        const size_t share = task / slabs_ / conv_.groups;
        SumShare(arguments, thread, Share(chunks_, share, shares_), task / slabs_ % conv_.groups,
                 PieceAt(task % slabs_ * kSlabRows, kSlabRows, conv_.patch_size()), sums_of(share));
      }
    });
    for (size_t share = 1; share < shares_; ++share) {
      simd::Transform(
          size(), gradient, [](auto a, auto b) { return a + b; }, gradient, sums_of(share));
    }
  }

 private:
  size_t size() const { return conv_.patch_size() * conv_.out_channels; }
  size_t tasks() const { return shares_ * conv_.groups * slabs_; }

  void SumShare(const Arguments& arguments, size_t thread, Range chunks, size_t group,
                Interval rows, float* sums) const {
    const size_t columns = conv_.group_outputs();
    const auto out = gemm::Destination{sums, conv_.out_channels}.At(rows.first, group * columns);
    std::array<const float*, kSlabRows> pointers;
    gemm::IndirectMatrix left = gemm::PointAtRows(slab_.In(arguments.scratch, thread), chunk_,
                                                  rows.count, 0, pointers.data());
    for (int32_t chunk = chunks.begin; chunk < chunks.end; ++chunk) {
      const Interval pixels = PieceAt(chunk * chunk_, chunk_, conv_.out_pixels());
      FillSlab(arguments, thread, group, pixels, rows);
      left.length = pixels.count;
      const gemm::PackedMatrix dy =
          gemm::Pack(arguments.input(1), {conv_.out_channels, 1, group * columns}, pixels.first,
                     {pixels.count, columns, gemm::PanelColumnsFor(columns, pixels.count)},
                     packed_dy_.In(arguments.scratch, thread));
      gemm::MultiplyBlock(left, dy, out.ForPass(chunk == chunks.begin, /*last=*/false));
    }
  }

  // Copies a block of the transposed im2col matrix.
  void FillSlab(const Arguments& arguments, size_t thread, size_t group, Interval pixels,
                Interval rows) const {
    const float** pointers = pointers_.In(arguments.scratch, thread);
    im2col_.Locate(arguments.input() + group * conv_.group_inputs(), arguments.scratch,
                   {pixels, {}, pointers, chunk_, copies_.In(arguments.scratch, thread)});
    const size_t length = im2col_.segment_length();
    for (size_t done = 0; done < rows.count;) {
      const size_t segment = (rows.first + done) / length;
      const Interval part = PieceAt((rows.first + done) % length, rows.count - done, length);
      gemm::TransposeIndirect(pointers + segment * chunk_, part.first, pixels.count, part.count,
                              slab_.In(arguments.scratch, thread) + done * chunk_, chunk_);
      done += part.count;
    }
  }

  Convolution conv_;
  Im2col im2col_;
  size_t chunk_;
  size_t chunks_;
  size_t slabs_;
  size_t shares_;
  Cost task_cost_;
  ScratchArray<float> partial_sums_;
  ScratchArray<const float*> pointers_;
  ScratchArray<float> copies_;
  ScratchArray<float> slab_;
  ScratchArray<float> packed_dy_;
};

}  // namespace

Cycles CostOfFilterGradient(const Convolution& conv) {
  const size_t segments = conv.taps() / Im2col::TapsPerSegment(conv);
  const float transposing = 5.0F * segments + 0.7F * conv.patch_size() + conv.group_outputs();
  return CostOfIndirect({conv}) + conv.out_pixels() * conv.groups * transposing;
}

OperatorPtr PrepareFilterGradient(const Convolution& conv) { return Prepare<FilterGradient>(conv); }

}  // namespace kernels::ops::conv
