#include "cc/ops/gemm/gemm.h"

#include <algorithm>

#include "cc/ops/gemm/single_row.h"
#include "cc/ops/gemm/sparse.h"
#include "cc/ops/gemm/wide_tiles.h"
#include "cc/ops/gemm/zeros.h"

namespace kernels::ops::gemm {
namespace {

// A tile of rows this long stays in the first-level cache while the panels pass.
constexpr size_t kMaxBlockDepth = 640;

// With fewer rows than this, a right operand that is stored by columns is not worth packing,
// unless those are so short that summing the lanes of each dot product would take longer.
constexpr size_t kRowsWorthPacking = 4;
constexpr size_t kMinDepthInPlace = 16;

// A smaller right operand does not repay the search for zeros in the left one.
constexpr size_t kMinSkippingDepth = 32;
constexpr size_t kMinSkippingColumns = 32;
constexpr size_t kMinSkippingValues = 3072;

}  // namespace

void Gemm::Prepare(const Problem& problem, Weights weights, ScratchLayout& scratch) {
  DCHECK(problem.batches > 0 && problem.rows > 0 && problem.length > 0 && problem.columns > 0);
  DCHECK(!problem.splits_rows || problem.segments == 1);
  problem_ = problem;
  const WeightFormat& format =
      problem.format != nullptr ? *problem.format : FormatOf(weights.dtype);
  const MatrixView& right = problem.right;
  const bool by_columns = format.widen == nullptr && right.row_stride == 1 &&
                          right.layer_rows >= depth() &&
                          (problem.columns == 1 || right.column_stride == depth());
  const bool packs = !by_columns || problem.rows >= kRowsWorthPacking ||
                     depth() < kMinDepthInPlace || weights.handed_over ||
                     !Allows(Path::kColumnsInPlace);
  const size_t panel_columns =
      packs ? PanelColumnsFor(problem.columns, problem.length, problem.segments) : 0;
  reads_in_place_ = by_columns && panel_columns == 0;
  // Only the cuts of the depth affect a result, so only they must not depend on the thread count.
  block_depth_ = problem.splits_rows ? EvenPiece(depth(), kMaxBlockDepth) : depth();
  layout_ = {right,
             problem.right_matrices,
             problem.right_stride,
             {depth(), problem.columns, panel_columns},
             block_depth_,
             &format};
  if (weights.are_constant() && !reads_in_place_) {
    packed_.Prepare(layout_, weights, problem.batches == 1 ? problem.rows : 0);
  }

  takes_single_row_ = problem.rows == 1 && problem.segments == 1 && packed_.panels() != nullptr &&
                      Allows(Path::kSingleRow);
  if (kHasWideTiles && TakesWideTiles()) COUNT_PATH("gemm/wide tiles");
  if (takes_single_row_) COUNT_PATH("gemm/single row");
  if (layout_.format == &kBfloatFormat) COUNT_PATH("gemm/bfloat16 weights");
  const Sizes sizes{problem.batches, problem.rows, depth(), problem.columns};
  // A single row reads each weight once, so no block need stay in cache.
  blocking_ = takes_single_row_ ? Blocking::Cut(sizes, 1, 1, kRowColumns, problem.columns)
                                : Blocking::ForTiles(sizes, kTileRows, block_depth_);
  skips_zeros_ = false;
  if (packed_.sparse() != nullptr) {
    COUNT_PATH("gemm/sparse weights");
    block_depth_ = depth();
    const size_t vectors = DivideRoundingUp<size_t>(problem.rows, simd::kLanes);
    blocking_ = Blocking::Cut(sizes, EvenPiece(vectors, kSparseRows / simd::kLanes) * simd::kLanes,
                              1, kSparseGroupColumns, problem.columns);
    blocking_.item_cost /= 2;
  } else if (packed_.panels() != nullptr) {
    COUNT_PATH("gemm/packed");
    skips_zeros_ = Allows(Path::kSkippedZeros) && packed_.is_finite() &&
                   problem.length >= kMinSkippingDepth && problem.columns >= kMinSkippingColumns &&
                   depth() * problem.columns >= kMinSkippingValues;
  } else if (reads_in_place_) {
    COUNT_PATH("gemm/columns in place");
  } else {
    COUNT_PATH("gemm/packed by blocks");
  }
  LayOutScratch(scratch);
}

void Gemm::LayOutScratch(ScratchLayout& scratch) {
  const int32_t threads = blocking_.threads();
  const size_t rows = blocking_.block_rows;
  const bool sparse = packed_.sparse() != nullptr;
  pointer_stride_ = RoundUp(rows, kTileRows);
  pointers_ = scratch.AddPerThread<const float*>(threads, problem_.segments, pointer_stride_);
  copies_ = scratch.AddPerThread<float>(threads, problem_.copies_rows ? block_depth_ : 0,
                                        std::min(rows, problem_.rows));
  size_t workspace = 0;
  if (sparse) {
    workspace = SparseScratch(depth());
  } else if (skips_zeros_) {
    workspace = CompressedTile::WorkspaceSize(block_depth_);
  } else if (ReadsWeights() && !reads_in_place_) {
    workspace = block_depth_ * blocking_.block_columns;
  }
  workspace_ = scratch.AddPerThread<float>(threads, workspace);
  widened_ = scratch.AddPerThread<float>(
      threads, layout_.format->widen != nullptr ? block_depth_ : 0,
      takes_single_row_ ? kRowColumns + kPanelWidth : blocking_.block_columns);
}

// Some rows of one batch times one block of columns, on one thread.
class Gemm::Task {
 public:
  const Gemm& gemm;
  const Arguments& arguments;
  const Operands& operands;
  size_t thread;
  size_t batch;

  // Returns whether it skipped zeros of the left operand.
  bool Run(Interval rows, Interval columns, const Epilogue::Bound& epilogue) const {
    const Problem& problem = gemm.problem_;
    const WeightFormat& format = *gemm.layout_.format;
    const size_t first_pixel = problem.side_by_side ? 0 : batch * problem.rows;
    const size_t first_channel =
        (problem.side_by_side ? batch * problem.columns : 0) + columns.first;
    const Destination whole = DestinationOf(
        arguments, problem.columns * (problem.side_by_side ? problem.batches : 1), epilogue);
    const bool sparse = gemm.packed_.sparse() != nullptr;
    const Interval first_block = NextBlock(rows.first, rows.end());
    if (first_block.count == 0) return false;
    const size_t in_panels = gemm.layout_.whole.Columns(columns).whole_panel_columns();
    const size_t by_row = gemm.takes_single_row_ ? in_panels - in_panels % kRowColumns : 0;
    bool skipped = false;
    for (size_t step = 0; step < gemm.depth(); step += gemm.block_depth_) {
      const Interval steps = PieceAt(step, gemm.block_depth_, gemm.depth());
      const bool last = steps.end() == gemm.depth();
      const Destination pass = whole.ForPass(step == 0, last);
      const Interval rest{columns.first + by_row, columns.count - by_row};
      const PackedMatrix right =
          sparse || rest.count == 0 ? PackedMatrix{} : RightBlock(steps, rest);
      for (Interval block = first_block; block.count > 0;
           block = NextBlock(block.end(), rows.end())) {
        const size_t pixel = first_pixel + block.first;
        const IndirectMatrix left = LeftBlock(block, steps);
        const Destination out = pass.At(pixel, first_channel);
        if (sparse) {
          MultiplyBySparse(left, columns, out);
        } else if (by_row > 0) {
          format.multiply_row(*left.pointers, steps.count, PanelsOf(steps, columns), by_row, out);
          if (rest.count > 0) format.multiply(left, right, out.At(0, by_row), nullptr);
        } else if (gemm.skips_zeros_) {
          CompressedTile compressed(steps.count, columns.count, workspace());
          format.multiply(left, right, out, &compressed);
          skipped |= compressed.was_used();
        } else {
          format.multiply(left, right, out, nullptr);
        }
        if (last) epilogue.FinishBlock(pixel, left.rows, first_channel, columns.count);
      }
    }
    return skipped;
  }

 private:
  // The first chosen rows in [begin, end) that are adjacent and fit a block.
  Interval NextBlock(size_t begin, size_t end) const {
    const size_t most = gemm.blocking_.block_rows;
    const bool* chosen = operands.chosen_rows;
    if (chosen == nullptr) return PieceAt(begin, most, end);
    const bool* first = std::find(chosen + begin, chosen + end, true);
    Interval block = PieceAt(first - chosen, most, end);
    block.count = std::find(first, first + block.count, false) - first;
    return block;
  }

  IndirectMatrix LeftBlock(Interval rows, Interval steps) const {
    const size_t segments = gemm.problem_.segments;
    const size_t stride = gemm.pointer_stride_;
    const float** pointers = gemm.pointers_.In(arguments.scratch, thread);
    operands.locate_rows(
        batch, {rows, steps, pointers, stride, gemm.copies_.In(arguments.scratch, thread)});
    for (size_t row = rows.count; row % kTileRows != 0; ++row) {
      for (size_t i = 0; i < segments; ++i) pointers[i * stride + row] = pointers[i * stride];
    }
    return {pointers, rows.count, segments == 1 ? steps.count : gemm.problem_.length, segments,
            stride};
  }

  float* workspace() const { return gemm.workspace_.In(arguments.scratch, thread); }

  const void* PanelsOf(Interval steps, Interval columns) const {
    const size_t offset =
        gemm.layout_.OffsetOfBlock(operands.right_matrix_of(batch), steps, columns);
    return gemm.packed_.panels() + offset * gemm.layout_.format->element_bytes;
  }

  PackedMatrix RightBlock(Interval steps, Interval columns) const {
    const WeightFormat& format = *gemm.layout_.format;
    const PackedLayout layout = gemm.layout_.LayoutOf(steps.count).Columns(columns);
    const void* packed = nullptr;
    if (gemm.packed_.panels() != nullptr) {
      packed = PanelsOf(steps, columns);
    } else {
      const MatrixView view = gemm.layout_.ViewOf(operands.right_matrix_of(batch), columns);
      if (gemm.reads_in_place_) {
        return {arguments.input(1) + view.offset + steps.first, {gemm.depth(), columns.count, 0}};
      }
      format.pack(arguments.input<void>(1), view, steps.first, layout, workspace());
      packed = workspace();
    }
    if (format.widen == nullptr) return {static_cast<const float*>(packed), layout};
    float* widened = gemm.widened_.In(arguments.scratch, thread);
    format.widen(packed, layout.size(), widened);
    return {widened, layout};
  }

  // Rows that are not finite meet every weight after all, as many columns at a time as fit.
  void MultiplyBySparse(const IndirectMatrix& left, Interval columns,
                        const Destination& out) const {
    constexpr size_t kAtOnce = kSparseRows - kSparseRows % kPanelWidth;
    const void* sparse = gemm.packed_.sparse();
    if (MultiplySparse(left, sparse, columns, out, workspace())) return;
    for (size_t done = 0; done < columns.count; done += kAtOnce) {
      const Interval part = PieceAt(columns.first + done, kAtOnce, columns.end());
      MultiplyBlock(left,
                    ExpandSparse(sparse, gemm.depth(), gemm.problem_.columns, part, workspace()),
                    out.At(0, done));
    }
  }
};

void Gemm::Run(const Arguments& arguments, const Operands& operands,
               const Epilogue::Bound& epilogue) const {
  const auto multiply = [&](size_t thread, size_t batch, Interval rows, Interval columns) {
    return Task{*this, arguments, operands, thread, batch}.Run(rows, columns, epilogue);
  };
  if (blocking_.ForEach(multiply)) COUNT_PATH("gemm/skipped zeros");
}

}  // namespace kernels::ops::gemm
