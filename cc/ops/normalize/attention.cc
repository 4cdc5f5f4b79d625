// A thread takes a band of rows from the queries to the output, and holds only that band's scores.
// Rows are whole, so the softmax is the ordinary one, and no result depends on where bands are cut.
#include "cc/ops/normalize/attention.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "cc/base/loop_nest.h"
#include "cc/ops/elementwise/combine.h"
#include "cc/ops/elementwise/evaluator.h"
#include "cc/ops/gemm/microkernels.h"
#include "cc/ops/gemm/strided.h"
#include "cc/ops/normalize/softmax.h"
#include "cc/runtime/parallel.h"
#include "cc/simd/loops.h"

namespace kernels::ops {
namespace {

using gemm::Interval;
using gemm::kPanelWidth;
using gemm::kTileRows;
using gemm::PieceAt;

constexpr size_t kBandTiles = 48 / kTileRows;
constexpr size_t kBandRows = kBandTiles * kTileRows;

// All the tiles of a band pass over one block of keys or values while it is in cache.
constexpr size_t kBlockValues = 32 << 10;
constexpr size_t kMaxBlockDepth = 640;

Shape BatchOf(Shape matrices) { return matrices.Axes(0, matrices.rank() - 2); }

// A softmax that has one NaN has nothing else.
void ZeroNanRows(float* weights, size_t rows, size_t length) {
  for (; rows > 0; --rows, weights += length) {
    if (std::isnan(*weights)) simd::Fill(weights, length, 0);
  }
}

// One of the two products, a band at a time. Rows are numbered through all the matrices.
class BandProduct {
 public:
  [[gnu::noinline]] void Prepare(Shape left, Shape right, Shape out, bool transposed) {
    batches_ = LoopNest<2>::Broadcast(BatchOf(out), {BatchOf(left), BatchOf(right)});
    rows_ = out.FromInnermost(1);
    depth_ = right.FromInnermost(transposed ? 0 : 1);
    columns_ = out.back();
    view_ = transposed ? gemm::MatrixView{1, depth_} : gemm::MatrixView{columns_, 1};
    // Heads that share their keys or values are one tall matrix.
    const auto& [extent, strides] = batches_.axis(0);
    run_rows_ = strides[kRight] == 0 && strides[kLeft] == 1 ? rows_ * extent : rows_;

    block_depth_ = gemm::EvenPiece(depth_, kMaxBlockDepth);
    block_columns_ = kBlockValues / kPanelWidth / block_depth_ * kPanelWidth;
    if (transposed) {
      path_ = run_rows_ < 4 ? Path::kColumnsInPlace : Path::kPacked;
    } else {
      path_ = run_rows_ <= 2 && columns_ >= 2 * kPanelWidth ? Path::kFewRows : Path::kPacked;
    }
    panel_columns_ = path_ == Path::kPacked ? gemm::PanelColumnsFor(columns_, depth_) : 0;
    keeps_blocks_ = run_rows_ > kBandRows || (block_depth_ == depth_ && block_columns_ >= columns_);
  }

  // How many adjacent rows meet the same right matrix.
  size_t run_rows() const { return run_rows_; }
  size_t depth() const { return depth_; }
  size_t columns() const { return columns_; }

  int64_t packed_size() const {
    if (path_ != Path::kPacked) return 0;
    return keeps_blocks_ ? SaturatingProduct(depth_, RoundUp(columns_, kPanelWidth)) : kBlockValues;
  }

  // What one thread has packed, and of which matrix.
  struct Packed {
    float* values;
    const float* source;
  };

  // `left` is the whole tensor, or with `is_band` only the band's rows, as `out` always is.
  [[gnu::noinline]] void Multiply(Interval band, const float* left, bool is_band,
                                  const float* right, Packed& packed, float* out) const {
    for (size_t row = band.first; row < band.end();) {
      const size_t count = std::min(band.end() - row, run_rows_ - row % run_rows_);
      const auto matrices = MatricesOf(row / rows_);
      const size_t left_row = is_band ? row - band.first : matrices[kLeft] * rows_ + row % rows_;
      MultiplyRun(left + left_row * depth_, count, right + matrices[kRight] * depth_ * columns_,
                  packed, out + (row - band.first) * columns_);
      row += count;
    }
  }

 private:
  enum : uint8_t { kLeft, kRight };
  // A few rows use each value of the right matrix too few times to repay packing it.
  enum class Path : uint8_t { kPacked, kColumnsInPlace, kFewRows };

  LoopNest<2>::Offsets MatricesOf(size_t batch) const {
    LoopNest<2>::Offsets matrices{};
    for (const auto* axis = &batches_.axis(0); batch > 0; batch /= axis++->extent) {
      for (const size_t i : {kLeft, kRight}) matrices[i] += batch % axis->extent * axis->strides[i];
    }
    return matrices;
  }

  void MultiplyRun(const float* left, size_t rows, const float* right, Packed& packed,
                   float* out) const {
    if (path_ == Path::kFewRows) {
      simd::Fill(out, rows * columns_, 0);
      return gemm::MultiplyFewRows({.left = {left, depth_},
                                    .right = {right, columns_},
                                    .out = {out, columns_},
                                    .rows = rows,
                                    .depth = depth_,
                                    .columns = columns_,
                                    .accumulates = true});
    }
    const bool packs = path_ == Path::kPacked && (!keeps_blocks_ || packed.source != right);
    packed.source = right;
    float* block = packed.values;
    std::array<const float*, kBandRows> pointers;
    for (size_t step = 0; step < depth_; step += block_depth_) {
      const size_t steps = std::min(block_depth_, depth_ - step);
#pragma clang loop vectorize(disable) unroll(disable)
      for (size_t i = 0; i < RoundUp(rows, kTileRows); ++i) {
        pointers[i] = left + std::min(i, rows - 1) * depth_ + step;
      }
      for (size_t column = 0; column < columns_; column += block_columns_) {
        gemm::PackedMatrix matrix{block,
                                  gemm::PackedLayout{steps, columns_, panel_columns_}.Columns(
                                      PieceAt(column, block_columns_, columns_))};
        if (packs) gemm::Pack(right, view_.FromColumn(column), step, matrix.layout, block);
        if (path_ == Path::kColumnsInPlace) {
          matrix.data = right + column * depth_ + step;
          matrix.layout.depth = depth_;
        } else if (keeps_blocks_) {
          block += matrix.layout.size();
        }
        gemm::MultiplyBlock(
            {pointers.data(), rows, steps}, matrix,
            {.data = out + column, .row_stride = columns_, .accumulates = step > 0});
      }
    }
  }

  LoopNest<2> batches_;
  size_t rows_;
  size_t run_rows_;
  size_t depth_;
  size_t columns_;
  gemm::MatrixView view_;
  Path path_;
  size_t block_depth_;
  size_t block_columns_;
  size_t panel_columns_;
  // Whether the whole matrix stays packed for the next band, or each block takes the last's place.
  bool keeps_blocks_;
};

// The items of its loop are tiles of rows, none of which meets two matrices of keys.
class BandedAttention final : public Operator {
 public:
  Status Prepare(const Attention& attention, const Expression& logits) {
    const auto& [queries, keys, values, scores, out, transpose_keys, transpose_values,
                 zeroes_nan_weights] = attention;
    zeroes_nan_weights_ = zeroes_nan_weights;
    by_keys_.Prepare(queries, keys, scores, transpose_keys);
    by_values_.Prepare(out, values, out, transpose_values);
    logits_ = logits;
    if (has_logits()) {
      CombineInstructions(logits_);
      evaluator_.Prepare(logits_, scratch());
    }
    const size_t length = by_keys_.columns();
    const size_t run_rows = by_keys_.run_rows();
    const size_t rows = logits.count() / length;
    run_tiles_ = DivideRoundingUp(run_rows, kTileRows);
    tiles_ = rows / run_rows * run_tiles_;
    // Reading a matrix costs a tile of few rows about as much as a row or two more.
    const size_t tile_rows = std::min(run_rows, kTileRows);
    tile_cost_ = tile_rows * CostOfSoftmax(length) +
                 gemm::CostOfMultiplyAdds(SaturatingProduct(
                     tile_rows + 1, length, by_keys_.depth() + by_values_.columns()));
    threads_ = ThreadsFor(tiles_, tile_cost_);
    workspaces_ = scratch().AddPerThread<Workspace>(threads_, 1);
    scores_ = scratch().AddPerThread<float>(
        threads_, std::min({rows, kBandRows, kBandTiles * run_rows}), length);
    keys_ = scratch().AddPerThread<float>(threads_, by_keys_.packed_size());
    values_ = scratch().AddPerThread<float>(threads_, by_values_.packed_size());
    return Status::kOk;
  }

  void Run(const Arguments& arguments) const override {
    std::byte* const scratch = arguments.scratch;
    const size_t operands = arguments.inputs.size() - 3;
    Evaluator::Bindings bindings;
#pragma clang loop vectorize(disable) unroll(disable)
    for (size_t i = 0; i < operands; ++i) bindings[i] = arguments.input<std::byte>(i);
    if (has_logits()) evaluator_.Bind(bindings, scratch);
#pragma clang loop vectorize(disable) unroll(disable)
    for (int32_t i = 0; i < threads_; ++i) {
      *workspaces_.In(scratch, i) = {{keys_.In(scratch, i), nullptr},
                                     {values_.In(scratch, i), nullptr}};
    }
    ParallelFor(tiles_, tile_cost_, [&](size_t begin, size_t end, size_t thread) {
      auto& [keys, values] = *workspaces_.In(scratch, thread);
      float* scores = scores_.In(scratch, thread);
      const size_t length = by_keys_.columns();
      while (begin < end) {
        // A band holds as many short runs as fit, and a long run starts a new one.
        size_t next = begin + kBandTiles;
        if (next - next % run_tiles_ > begin) next -= next % run_tiles_;
        const size_t first = RowOf(begin);
        begin = std::min(next, end);
        const Interval band{first, RowOf(begin) - first};

        by_keys_.Multiply(band, arguments.input(operands), false, arguments.input(operands + 1),
                          keys, scores);
        if (has_logits())
          evaluator_.Evaluate(bindings, first * length, band.end() * length, scores);
        Softmax(scores, band.count, length, scores);
        if (zeroes_nan_weights_) ZeroNanRows(scores, band.count, length);
        by_values_.Multiply(band, scores, true, arguments.input(operands + 2), values,
                            arguments.output() + first * by_values_.columns());
      }
    });
  }

 private:
  struct Workspace {
    BandProduct::Packed keys;
    BandProduct::Packed values;
  };

  bool has_logits() const { return !logits_.instructions().empty(); }

  size_t RowOf(size_t tile) const {
    return tile / run_tiles_ * by_keys_.run_rows() + tile % run_tiles_ * kTileRows;
  }

  BandProduct by_keys_;
  BandProduct by_values_;
  Expression logits_;
  Evaluator evaluator_;
  bool zeroes_nan_weights_;
  size_t run_tiles_;
  size_t tiles_;
  Cost tile_cost_;
  int32_t threads_;
  ScratchArray<Workspace> workspaces_;
  ScratchArray<float> scores_;
  ScratchArray<float> keys_;
  ScratchArray<float> values_;
};

}  // namespace

OperatorPtr PrepareAttention(const Attention& attention, const Expression& logits) {
  return Prepare<BandedAttention>(attention, logits);
}

bool IsAttentionWorthFusing(size_t matrices, size_t queries, size_t keys, size_t depth) {
  // Setting a band up would take about as long as its arithmetic.
  const bool is_tiny =
      keys * depth <= 128 || gemm::CostOfStridedProduct(queries, depth, keys) <= 256;
  // Threads can share out the columns of a plain product, but only the rows of this.
  const bool is_hard_to_share = matrices * DivideRoundingUp(queries, kTileRows) < 8 &&
                                uint64_t{matrices} * queries * keys * depth >= 64 << 10;
  return !is_tiny && !is_hard_to_share;
}

}  // namespace kernels::ops
