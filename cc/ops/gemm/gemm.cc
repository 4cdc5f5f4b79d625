#include "cc/ops/gemm/gemm.h"

#include <algorithm>

#include "cc/ops/packed_weights.h"

namespace kernels::ops::gemm {
namespace {

// Every tile of rows passes over the same block of the right operand, which stays in the
// second-level cache. Narrower blocks would have the rows located and read too often.
constexpr size_t kRightBlockValues = 32 << 10;
constexpr size_t kMinBlockPanels = 4;

// A tile of rows this long stays in the first-level cache while the panels pass.
constexpr size_t kMaxBlockDepth = 768;

// Rows are located, and afterwards finished, several tiles at a time.
constexpr size_t kMaxBlockRows = 48;
constexpr size_t kLeftBlockValues = 32 << 10;

// With fewer rows than this, a right operand that is stored by columns is not worth packing.
constexpr size_t kRowsWorthPacking = 4;

// The size of the nearly equal pieces, none above `most`, that make up `total`.
size_t EvenPiece(size_t total, size_t most) {
  return DivideRoundingUp(total, DivideRoundingUp(total, most));
}

}  // namespace

void Gemm::Prepare(const Problem& problem, Weights weights, ScratchLayout& scratch) {
  DCHECK(problem.batches > 0 && problem.rows > 0 && problem.length > 0 && problem.columns > 0);
  DCHECK(!problem.splits_rows || problem.segments == 1);
  problem_ = problem;
  const MatrixView& right = problem.right;
  const bool by_columns = right.row_stride == 1 && right.layer_rows >= depth() &&
                          (problem.columns == 1 || right.column_stride == depth());
  panel_columns_ = by_columns && problem.rows < kRowsWorthPacking
                       ? 0
                       : PanelColumnsFor(problem.columns, problem.length, problem.segments);
  reads_in_place_ = by_columns && panel_columns_ == 0;
  ChooseBlocks();
  if (weights.data != nullptr && !reads_in_place_) FindOrPack(weights);

  const int32_t threads = ThreadsFor(tiles(), tile_cost_);
  pointers_ = scratch.AddPerThread<const float*>(threads, problem.segments, block_rows_);
  copies_ = scratch.AddPerThread<float>(threads, problem.copies_rows ? block_depth_ : 0,
                                        std::min(block_rows_, problem.rows));
  const bool packs_blocks = ReadsWeights() && !reads_in_place_;
  packed_block_ =
      scratch.AddPerThread<float>(threads, packs_blocks ? block_depth_ : 0, block_columns_);
  if (!ReadsWeights()) COUNT_PATH("gemm/packed");
  if (packs_blocks) COUNT_PATH("gemm/packed by blocks");
  if (reads_in_place_) COUNT_PATH("gemm/columns in place");
}

// Only the cuts of the depth affect a result, so only they must not depend on the thread count.
void Gemm::ChooseBlocks() {
  block_depth_ = problem_.splits_rows ? EvenPiece(depth(), kMaxBlockDepth) : depth();
  row_tiles_ = DivideRoundingUp(problem_.rows, kTileRows);
  const size_t block_tiles =
      std::clamp<size_t>(kLeftBlockValues / kTileRows / block_depth_, 1, kMaxBlockRows / kTileRows);
  block_rows_ = std::min(block_tiles, row_tiles_) * kTileRows;

  const size_t panels = DivideRoundingUp(problem_.columns, kPanelWidth);
  const size_t cached_panels =
      std::max(kRightBlockValues / kPanelWidth / block_depth_, kMinBlockPanels);
  // Threads share out the columns of a product that has too few rows to go round.
  const size_t threads = ThreadsFor(
      panels, CostOfMultiplyAdds(SaturatingProduct(problem_.rows, depth(), kPanelWidth)));
  const size_t wanted_blocks = DivideRoundingUp(threads, problem_.batches * row_tiles_);
  block_columns_ =
      EvenPiece(panels, std::min(cached_panels, DivideRoundingUp(panels, wanted_blocks))) *
      kPanelWidth;
  column_blocks_ = DivideRoundingUp(problem_.columns, block_columns_);
  tile_cost_ = CostOfMultiplyAdds(
      SaturatingProduct(kTileRows, depth() + 4, std::min(block_columns_, problem_.columns + 2)));
}

void Gemm::FindOrPack(Weights weights) {
  const MatrixView& right = problem_.right;
  const CacheKey key = KeyOf("panels", depth(), block_depth_, problem_.columns, panel_columns_,
                             problem_.right_matrices, problem_.right_stride, right.row_stride,
                             right.column_stride, right.offset, right.layer_rows);
  if (packed_.Find(weights.owner, key)) return;
  const size_t row_size = LayoutOf({0, 1}).size();
  const int64_t count = SaturatingProduct(problem_.right_matrices, depth(), row_size);
  if (!CacheHasRoomFor(count * sizeof(float))) return;

  const auto pack = [&](float* packed) {
    const size_t depth_blocks = DivideRoundingUp(depth(), block_depth_);
    const auto pack_blocks = [&](size_t begin, size_t end, size_t) {
      for (size_t block = begin; block < end; ++block) {
        const size_t matrix = block / column_blocks_ / depth_blocks;
        const Interval steps =
            PieceAt(block / column_blocks_ % depth_blocks * block_depth_, block_depth_, depth());
        const Interval columns =
            PieceAt(block % column_blocks_ * block_columns_, block_columns_, problem_.columns);
        Pack(static_cast<const float*>(weights.data) + matrix * problem_.right_stride,
             right.FromColumn(columns.first), steps.first, LayoutOf(steps).Columns(columns),
             packed + (matrix * depth() + steps.first) * row_size + columns.first * steps.count);
      }
    };
    ParallelFor(problem_.right_matrices * depth_blocks * column_blocks_,
                SaturatingProduct(block_depth_, block_columns_), pack_blocks);
  };
  // Where the heap has no room for the copy, the run does without it.
  static_cast<void>(packed_.AcquireArray<float>(weights.owner, key, count, pack));
}

// Some rows of one batch times one block of columns, on one thread.
class Gemm::Task {
 public:
  const Gemm& gemm;
  const Arguments& arguments;
  const Operands& operands;
  const Epilogue::Bound& epilogue;
  size_t thread;
  size_t batch;
  Interval rows;
  Interval columns;

  void Run() const {
    const Problem& problem = gemm.problem_;
    const size_t first_pixel = problem.side_by_side ? 0 : batch * problem.rows;
    const size_t first_channel =
        (problem.side_by_side ? batch * problem.columns : 0) + columns.first;
    const Destination out = DestinationOf(
        arguments, problem.columns * (problem.side_by_side ? problem.batches : 1), epilogue);
    for (size_t step = 0; step < gemm.depth(); step += gemm.block_depth_) {
      const Interval steps = PieceAt(step, gemm.block_depth_, gemm.depth());
      const bool last = steps.end() == gemm.depth();
      const Destination pass = out.ForPass(step == 0, last);
      const PackedMatrix right = RightBlock(steps);
      for (size_t row = rows.first; row < rows.end(); row += gemm.block_rows_) {
        const Interval block = PieceAt(row, gemm.block_rows_, rows.end());
        MultiplyBlock(LeftBlock(block, steps), right, pass.At(first_pixel + row, first_channel));
        if (last)
          epilogue.FinishBlock(first_pixel + row, block.count, first_channel, columns.count);
      }
    }
  }

 private:
  IndirectMatrix LeftBlock(Interval block, Interval steps) const {
    const size_t segments = gemm.problem_.segments;
    const size_t stride = gemm.block_rows_;
    const float** pointers = gemm.pointers_.In(arguments.scratch, thread);
    operands.locate_rows(
        batch, {block, steps, pointers, stride, gemm.copies_.In(arguments.scratch, thread)});
    for (size_t row = block.count; row % kTileRows != 0; ++row) {
      for (size_t i = 0; i < segments; ++i) pointers[i * stride + row] = pointers[i * stride];
    }
    return {pointers, block.count, segments == 1 ? steps.count : gemm.problem_.length, segments,
            stride};
  }

  PackedMatrix RightBlock(Interval steps) const {
    const Problem& problem = gemm.problem_;
    const size_t matrix = operands.right_matrix_of(batch);
    const PackedLayout layout = gemm.LayoutOf(steps).Columns(columns);
    if (const float* packed = gemm.packed_.get<float>()) {
      const size_t first_row = matrix * gemm.depth() + steps.first;
      return {packed + gemm.LayoutOf({0, first_row}).size() + columns.first * steps.count, layout};
    }
    const float* tensor = arguments.input(1) + matrix * problem.right_stride;
    const MatrixView view = problem.right.FromColumn(columns.first);
    if (gemm.reads_in_place_) {
      return {tensor + view.offset + steps.first, {gemm.depth(), columns.count, 0}};
    }
    return Pack(tensor, view, steps.first, layout,
                gemm.packed_block_.In(arguments.scratch, thread));
  }
};

void Gemm::Run(const Arguments& arguments, const Operands& operands,
               const Epilogue::Bound& epilogue) const {
  ParallelFor(tiles(), tile_cost_, [&](size_t begin, size_t end, size_t thread) {
    while (begin < end) {
      const size_t strip = begin / row_tiles_;
      const Interval own = PieceAt(begin - strip * row_tiles_, end - begin, row_tiles_);
      const size_t batch = strip / column_blocks_;
      Task{*this,
           arguments,
           operands,
           epilogue,
           thread,
           batch,
           PieceAt(own.first * kTileRows, own.count * kTileRows, problem_.rows),
           PieceAt((strip - batch * column_blocks_) * block_columns_, block_columns_,
                   problem_.columns)}
          .Run();
      begin += own.count;
    }
  });
}

}  // namespace kernels::ops::gemm
