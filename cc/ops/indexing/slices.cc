#include "cc/ops/indexing/slices.h"

#include <array>

#include "cc/ops/copy/strided_copy.h"
#include "cc/ops/indexing/coordinates.h"
#include "cc/ops/indexing/gather.h"
#include "cc/ops/indexing/scatter.h"
#include "cc/runtime/vector.h"

namespace kernels::ops {
namespace {

// Turns coordinates into row-major positions, and leaves the rest to `move`.
class SliceMover final : public Operator {
 public:
  // `rows` lacks its source.
  using Move = void (*)(const Arguments& arguments, Scatter rows);

  Status Prepare(const IndexedSlices& slices, size_t coordinates_input, Move move) {
    slices_ = slices;
    coordinates_input_ = coordinates_input;
    move_ = move;
    RETURN_IF_ERROR(shape_.Assign(slices.shape));
    slices_.shape = Shape(shape_);
    if (shape_.size() != 1) positions_ = scratch().Add<int32_t>(slices.count);
    return Status::kOk;
  }

  void Run(const Arguments& arguments) const override {
    const auto& [dtype, shape, count, width] = slices_;
    const auto* positions = arguments.input<int32_t>(coordinates_input_);
    if (shape.rank() != 1) {
      FlattenCoordinates(positions, count, shape, positions_.In(arguments.scratch));
      positions = positions_.In(arguments.scratch);
    }
    move_(arguments, {dtype,
                      nullptr,
                      {positions, count},
                      width,
                      arguments.output<void>(),
                      static_cast<size_t>(shape.count())});
  }

 private:
  IndexedSlices slices_;
  Vector<int32_t> shape_;
  size_t coordinates_input_;
  Move move_;
  ScratchArray<int32_t> positions_;
};

template <bool kOneForAll>
void WriteSparse(const Arguments& arguments, Scatter rows) {
  Repeat(rows.dtype, arguments.input<void>(2), 1, rows.out_rows, rows.out);
  rows.in = arguments.input<void>(1);
  rows.one_source = kOneForAll;
  WriteRows(rows);
}

// The rows of the third input, over a copy of the first.
Scatter OverCopy(const Arguments& arguments, Scatter rows) {
  Repeat(rows.dtype, arguments.input<void>(), rows.out_rows * rows.width, 1, rows.out);
  rows.in = arguments.input<void>(2);
  return rows;
}

template <ScatterReduction kReduction>
void Reduce(const Arguments& arguments, Scatter rows) {
  CombineRows(OverCopy(arguments, rows), kReduction);
}

}  // namespace

OperatorPtr PrepareGatherSlices(const IndexedSlices& slices) {
  return Prepare<SliceMover>(slices, 1, [](const Arguments& arguments, Scatter rows) {
    const GatherGeometry geometry{1, 1, static_cast<int32_t>(rows.out_rows),
                                  static_cast<int32_t>(rows.targets.size()),
                                  static_cast<int32_t>(rows.width)};
    Gather(rows.dtype, arguments.input<void>(), rows.targets.data(), geometry, rows.out);
  });
}

OperatorPtr PrepareSumSlices(const IndexedSlices& slices) {
  return Prepare<SliceMover>(slices, 0, [](const Arguments& arguments, Scatter rows) {
    rows.in = arguments.input<void>(1);
    SumRows(rows);
  });
}

OperatorPtr PrepareUpdateSlices(const IndexedSlices& slices) {
  return Prepare<SliceMover>(slices, 1, [](const Arguments& arguments, Scatter rows) {
    WriteRows(OverCopy(arguments, rows));
  });
}

OperatorPtr PrepareReduceSlices(const IndexedSlices& slices, ScatterReduction reduction) {
  using enum ScatterReduction;
  static constexpr std::array kMoves = {Reduce<kAdd>, Reduce<kMul>, Reduce<kMax>, Reduce<kMin>};
  return Prepare<SliceMover>(slices, 1, kMoves[static_cast<size_t>(reduction)]);
}

OperatorPtr PrepareSparseToDense(const IndexedSlices& slices, bool one_for_all) {
  return Prepare<SliceMover>(slices, 0, one_for_all ? WriteSparse<true> : WriteSparse<false>);
}

}  // namespace kernels::ops
