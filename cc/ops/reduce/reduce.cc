// Each pass shortens one axis, by reducing blocks of a fixed length. The passes form a tree, so
// rounding errors grow with the logarithm of the length, and threads share the blocks without
// changing the result.
#include "cc/ops/reduce/reduce.h"

#include <algorithm>
#include <array>
#include <cstddef>

#include "cc/base/loop_nest.h"
#include "cc/ops/elementwise/combine.h"
#include "cc/ops/elementwise/evaluator.h"
#include "cc/ops/reduce/lines.h"
#include "cc/ops/reduce/reducers.h"
#include "cc/runtime/parallel.h"

namespace kernels::ops {
namespace {

// The loops of one operation on one type.
struct Reducer {
  size_t size;
  void (*rows)(const void* x, size_t rows, size_t length, void* out);
  void (*columns)(const void* x, size_t rows, size_t stride, size_t width, void* out, bool resume);
  void (*small_slabs)(const void* x, size_t slabs, size_t length, size_t inner, void* out);
};

template <typename Op>
constexpr Reducer kReducer = {sizeof(typename Op::T), ReduceRows<Op>, ReduceColumns<Op>,
                              ReduceSmallSlabs<Op>};

template <template <typename> typename Op>
const Reducer& OfNumbers(DType dtype) {
  return dtype == DType::kFloat32 ? kReducer<Op<float>> : kReducer<Op<int32_t>>;
}

const Reducer& ReducerFor(Reduction reduction, DType dtype) {
  switch (reduction) {
    case Reduction::kProduct:
      return OfNumbers<ProductOf>(dtype);
    case Reduction::kMax:
      return dtype == DType::kBool ? kReducer<MaximumOf<Bool>> : OfNumbers<MaximumOf>(dtype);
    case Reduction::kMin:
      return dtype == DType::kBool ? kReducer<MinimumOf<Bool>> : OfNumbers<MinimumOf>(dtype);
    default:
      return OfNumbers<SumOf>(dtype);
  }
}

// Rows narrower than this are laid side by side, kGroup at a time, to fill the vectors.
constexpr size_t kNarrow = 32;
constexpr size_t kGroup = 16;
constexpr size_t kWidestElement = 4;

// Each gives a running result 64 terms.
size_t BlockLength(size_t inner) {
  return inner == 1 ? 1024 : inner < kNarrow ? 256 * kGroup : 256;
}

void ReduceNarrow(const Reducer& reducer, const std::byte* x, size_t rows, size_t width,
                  void* out) {
  alignas(16) std::array<std::byte, kGroup * kNarrow * kWidestElement> partial;
  const size_t groups = rows / kGroup;
  const size_t wide = kGroup * width;
  reducer.columns(x, groups, wide, wide, partial.data(), false);
  reducer.columns(partial.data(), kGroup, width, width, out, false);
  reducer.columns(x + groups * wide * reducer.size, rows % kGroup, width, width, out, true);
}

// From [outer, length, inner] to [outer, blocks, inner].
struct Pass {
  static Pass Along(Lines lines) {
    const size_t blocks = DivideRoundingUp(lines.length, BlockLength(lines.inner));
    return {lines, blocks, lines.inner == 1 && blocks == 1,
            lines.inner > 1 && lines.length < 2 * kGroup && lines.length * lines.inner <= 256};
  }

  size_t out_count() const { return lines.outer * blocks * lines.inner; }
  size_t block_size() const {
    return std::min(lines.length, BlockLength(lines.inner)) * lines.inner;
  }

  Lines lines;
  size_t blocks;
  bool is_of_rows;
  // Setting up the loops over columns would cost more than such a slab.
  bool is_of_small_slabs;
};

void RunPass(const Reducer& reducer, const Pass& pass, const std::byte* x, std::byte* out) {
  const auto [outer, length, inner] = pass.lines;
  const size_t blocks = pass.blocks;
  const size_t size = reducer.size;
  if (pass.is_of_rows) {
    return ForEachBatch(outer, 4 + length / 4, [&](size_t first, size_t count) {
      reducer.rows(x + first * length * size, count, length, out + first * size);
    });
  }
  if (pass.is_of_small_slabs) {
    return ForEachBatch(outer, length * (1 + inner / 4), [&](size_t first, size_t count) {
      reducer.small_slabs(x + first * length * inner * size, count, length, inner,
                          out + first * inner * size);
    });
  }
  const size_t block_length = BlockLength(inner);
  const Cost column_cost = inner == 1 ? block_length / 4 : length / blocks;
  ForEachStrip(outer * blocks, inner, column_cost, [&](size_t slab, size_t column, size_t width) {
    const size_t first = slab % blocks * block_length;
    const size_t rows = std::min(block_length, length - first);
    const std::byte* from = x + ((slab / blocks * length + first) * inner + column) * size;
    std::byte* to = out + (slab * inner + column) * size;
    if (inner == 1) {
      reducer.rows(from, 1, rows, to);
    } else if (inner < kNarrow && rows >= 2 * kGroup) {
      ReduceNarrow(reducer, from, rows, inner, to);
    } else {
      reducer.columns(from, rows, inner, width, to, false);
    }
  });
}

// The axes that remain, innermost first. Kept and reduced ones start out in turn.
class Axes {
 public:
  Axes(Shape x_shape, Shape out_shape) {
    const auto nest = LoopNest<1>::Broadcast(x_shape, {out_shape});
    rank_ = nest.rank();
    for (int32_t i = 0; i < rank_; ++i) {
      axes_[i] = {static_cast<size_t>(nest.axis(i).extent), nest.axis(i).strides[0] == 0};
    }
  }

  // The longest axis still to reduce, since it leaves the least for later passes.
  int32_t Next() const {
    const auto to_do = [](const Axis& axis) { return axis.reduced ? axis.extent : 1; };
    const auto* longest = std::ranges::max_element(axes_.data(), axes_.data() + rank_, {}, to_do);
    return static_cast<int32_t>(longest - axes_.data());
  }

  Lines Along(int32_t axis) const {
    if (!axes_[axis].reduced) return {1, 1, Product(0, rank_)};
    return {Product(axis + 1, rank_), axes_[axis].extent, Product(0, axis)};
  }

  void Shorten(int32_t axis, size_t extent) { axes_[axis].extent = extent; }

 private:
  struct Axis {
    size_t extent;
    bool reduced;
  };

  size_t Product(int32_t begin, int32_t end) const {
    size_t product = 1;
    for (int32_t i = begin; i < end; ++i) product *= axes_[i].extent;
    return product;
  }

  std::array<Axis, 32> axes_;
  int32_t rank_;
};

void CountPath(const Pass& pass) {
  if (pass.is_of_rows) {
    COUNT_PATH("reduce/rows");
  } else if (pass.is_of_small_slabs) {
    COUNT_PATH("reduce/small-slabs");
  } else if (pass.lines.inner == 1) {
    COUNT_PATH("reduce/long-rows");
  } else if (pass.lines.inner < kNarrow) {
    COUNT_PATH("reduce/narrow-columns");
  } else {
    COUNT_PATH("reduce/columns");
  }
}

class Reduce : public Operator {
 public:
  Reduce(Reduction reduction, DType dtype, Shape x_shape, Shape out_shape)
      : reducer_(ReducerFor(reduction, dtype)),
        is_mean_(reduction == Reduction::kMean),
        out_count_(out_shape.count()),
        terms_(static_cast<size_t>(x_shape.count()) / out_count_) {
    if (terms_ == 0) return;
    Axes axes(x_shape, out_shape);
    for (bool is_last = false; !is_last; ++pass_count_) {
      const int32_t axis = axes.Next();
      const Pass pass = Pass::Along(axes.Along(axis));
      CountPath(pass);
      axes.Shorten(axis, pass.blocks);
      passes_[pass_count_] = pass;
      is_last = pass.out_count() == out_count_;
      // Each result is smaller than the one before, so the first two leave room for the rest.
      if (!is_last && pass_count_ < partials_.size()) {
        partials_[pass_count_] = scratch().Add<std::byte>(pass.out_count(), reducer_.size);
      }
    }
  }

  void Run(const Arguments& arguments) const override {
    const auto* x = arguments.input<std::byte>();
    auto* out = arguments.output<std::byte>();
    if (terms_ == 0) reducer_.columns(x, 0, 0, out_count_, out, false);
    for (size_t i = 0; i < pass_count_; ++i) {
      std::byte* to = i + 1 == pass_count_ ? out : partials_[i % 2].In(arguments.scratch);
      i == 0 ? RunFirstPass(reducer_, passes_[0], arguments, to)
             : RunPass(reducer_, passes_[i], x, to);
      x = to;
    }
    if (!is_mean_) return;
    float* sums = arguments.output();
    const auto divisor = static_cast<float>(terms_);
    simd::Transform(out_count_, sums, [=](simd::Vec<float> sum) { return sum / divisor; }, sums);
  }

 protected:
  const Pass& first_pass() const { return passes_[0]; }

 private:
  virtual void RunFirstPass(const Reducer& reducer, const Pass& pass, const Arguments& arguments,
                            std::byte* out) const {
    RunPass(reducer, pass, arguments.input<std::byte>(), out);
  }

  const Reducer& reducer_;
  bool is_mean_;
  size_t out_count_;
  size_t terms_;
  // Each pass at least halves the tensor.
  std::array<Pass, 32> passes_;
  size_t pass_count_ = 0;
  std::array<ScratchArray<std::byte>, 2> partials_;
};

// Its first pass computes each piece of its input just before it reduces that. A piece is one block
// of a long slab, or some whole short slabs.
class ReduceMap final : public Reduce {
 public:
  ReduceMap(Reduction reduction, const Expression& terms, Shape x_shape, Shape out_shape)
      : Reduce(reduction, DType::kFloat32, x_shape, out_shape), expression_(terms) {
    constexpr size_t kLeastPiece = 4096;
    CombineInstructions(expression_);
    evaluator_.Prepare(expression_, scratch());
    const Pass& pass = first_pass();
    slabs_ = pass.blocks > 1 ? 1 : DivideRoundingUp(kLeastPiece, pass.block_size());
    pieces_ = DivideRoundingUp(pass.lines.outer, slabs_) * pass.blocks;
    const size_t size = slabs_ * pass.block_size();
    piece_cost_ = size / 2 * (1 + terms.instructions().size());
    piece_ =
        scratch().AddPerThread<std::byte>(ThreadsFor(pieces_, piece_cost_), size, sizeof(float));
  }

 private:
  void RunFirstPass(const Reducer& reducer, const Pass& pass, const Arguments& arguments,
                    std::byte* out) const override {
    Evaluator::Bindings bindings{};
#pragma clang loop vectorize(disable) unroll(disable)
    for (size_t i = 0; i < arguments.inputs.size(); ++i)
      bindings[i] = arguments.input<std::byte>(i);
    evaluator_.Bind(bindings, arguments.scratch);
    ParallelFor(pieces_, piece_cost_, [&](size_t begin, size_t end, size_t thread) {
      const auto [outer, length, inner] = pass.lines;
      std::byte* terms = piece_.In(arguments.scratch, thread);
      for (size_t i = begin; i < end; ++i) {
        const size_t slab = i / pass.blocks * slabs_;
        const size_t row = i % pass.blocks * BlockLength(inner);
        Pass piece = pass;
        piece.lines.outer = std::min(slabs_, outer - slab);
        piece.lines.length = std::min(BlockLength(inner), length - row);
        piece.blocks = 1;
        const size_t first = (slab * length + row) * inner;
        evaluator_.Evaluate(bindings, first, first + piece.lines.outer * piece.block_size(), terms);
        RunPass(reducer, piece, terms, out + i * slabs_ * inner * sizeof(float));
      }
    });
  }

  Expression expression_;
  Evaluator evaluator_;
  // In one piece.
  size_t slabs_;
  size_t pieces_;
  Cost piece_cost_;
  ScratchArray<std::byte> piece_;
};

}  // namespace

OperatorPtr PrepareReduce(Reduction reduction, DType dtype, Shape x_shape, Shape out_shape) {
  DCHECK(out_shape.count() > 0 && out_shape.BroadcastsTo(x_shape));
  DCHECK(reduction != Reduction::kMean || dtype == DType::kFloat32);
  return OperatorPtr(new Reduce(reduction, dtype, x_shape, out_shape));
}

bool ReducesSmallBlocks(Shape x_shape, Shape out_shape) {
  const Axes axes(x_shape, out_shape);
  return Pass::Along(axes.Along(axes.Next())).block_size() <= 256 * kStripWidth;
}

OperatorPtr PrepareReduceMap(Reduction reduction, const Expression& terms, Shape x_shape,
                             Shape out_shape) {
  DCHECK(terms.count() > 0 && ReducesSmallBlocks(x_shape, out_shape));
  return OperatorPtr(new ReduceMap(reduction, terms, x_shape, out_shape));
}

}  // namespace kernels::ops
