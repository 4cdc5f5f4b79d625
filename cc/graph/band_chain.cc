// A band is computed when the next stage asks for its rows. It comes from the same operator
// whichever thread asks, so two threads that both need it get the same bits.
#include "cc/graph/band_chain.h"

#include <algorithm>
#include <array>
#include <cstring>

#include "cc/runtime/parallel.h"

namespace kernels::graph {
namespace {

using ops::Expression;

// Enough to fill the tiles of a GEMM and repay a call.
constexpr int32_t kBandPixels = 256;

// Fewer would not go round the threads.
constexpr int64_t kMinBands = 8;

bool IsSameInEveryBand(const ops::Operand& operand, size_t channels) {
  return operand.immediate || operand.is_scalar() || operand.IsPerChannel(channels, 1);
}

// The fusion of a whole output, for `pixels` of it.
Expression FusionOfBand(const Expression& whole, int32_t pixels, int32_t channels) {
  Expression band(static_cast<size_t>(pixels) * channels);
  const std::array shape = {pixels, channels};
  for (const ops::Operand& operand : whole.operands()) {
    if (operand.immediate) {
      band.AddOperand(ops::Immediate{operand.dtype, *operand.immediate});
    } else if (IsSameInEveryBand(operand, channels)) {
      band.AddOperand(operand.dtype, Shape(std::array{operand.is_scalar() ? 1 : channels}),
                      Shape(shape));
    } else {
      band.AddDenseOperand(operand.dtype);
    }
  }
  for (const auto& [kernel, values] : whole.instructions()) band.Apply(*kernel, values);
  return band;
}

// One of the convolutions. Its rows are numbered through all the images of the batch.
class Stage {
 public:
  Status Prepare(const Graph& graph, const Step& step, size_t first_input) {
    const ProductShape& shape = step.action->product->shape;
    rows_ = step.window.rows;
    in_row_length_ = step.window.columns.in * shape.in_channels;
    row_length_ = step.window.columns.out * shape.channels;
    const int32_t bands =
        std::max(rows_.out / DivideRoundingUp(kBandPixels, step.window.columns.out), 1);
    height_ = DivideRoundingUp(rows_.out, bands);
    first_input_ = first_input;
    input_count_ = step.inputs.size();
    const auto operands = step.expression->operands();
    for (size_t i = 1; i < operands.size(); ++i) {
      if (!IsSameInEveryBand(operands[i], shape.channels))
        row_bytes_[i + 1] = row_length_ * SizeOf(operands[i].dtype);
    }
    for (int32_t row = 0; row < rows_.out; row += height_) {
      RETURN_IF_ERROR(AddBand(graph, step, BandOf(row)));
    }
    return Status::kOk;
  }

  int32_t height() const { return height_; }
  int32_t bands_per_image() const { return static_cast<int32_t>(operator_of_band_.size()); }
  size_t row_length() const { return row_length_; }
  int64_t scratch_bytes() const { return scratch_bytes_; }

  Range Band(int32_t index) const {
    return BandOf(index / bands_per_image() * rows_.out + index % bands_per_image() * height_);
  }

  Range BandOf(int32_t row) const {
    const int32_t in_image = row % rows_.out;
    const int32_t begin = row - in_image % height_;
    return {begin, std::min(begin + height_, row - in_image + rows_.out)};
  }

  Range InputRows(Range band) const {
    const int32_t first = band.begin % rows_.out;
    const int32_t image = band.begin / rows_.out * rows_.in;
    return {image + std::max(rows_.Input(first), 0),
            image + std::min(rows_.Input(first + band.size() - 1) + rows_.span(), rows_.in)};
  }

  // How many rows of its input to hold. Those that two bands share are moved to the top when the
  // room is used up, which is for every fourth at most.
  int32_t InputCapacity(const Stage& previous) const {
    const int32_t shared = std::max(rows_.span() - rows_.stride, 0);
    return (height_ - 1) * rows_.stride + rows_.span() + 2 * (previous.height_ - 1) + 2 * shared;
  }

  // `x` has the band's input rows, or is null if the chain's input does.
  void Run(const ops::Arguments& chain, Range band, const float* x, void* out,
           std::byte* scratch) const {
    std::array<const void*, Expression::kMaxOperands + 1> inputs;
    for (size_t i = 1; i < input_count_; ++i) {
      inputs[i] = chain.input<std::byte>(first_input_ + i) + band.begin * row_bytes_[i];
    }
    inputs[0] = x != nullptr ? x : chain.input() + InputRows(band).begin * in_row_length_;
    operator_of_band_[band.begin % rows_.out / height_]->Run(
        {{inputs.data(), input_count_}, {&out, 1}, scratch});
  }

 private:
  // Bands differ only at the top and the bottom, so most share the operator of the one before.
  Status AddBand(const Graph& graph, const Step& step, Range band) {
    const Range input = InputRows(band);
    Window window = step.window;
    window.rows.in = input.size();
    window.rows.out = band.size();
    window.rows.pad = input.begin - rows_.Input(band.begin);
    const std::array geometry = {window.rows.in, window.rows.out, window.rows.pad};
    if (std::exchange(last_geometry_, geometry) != geometry) {
      const Product& product = *step.action->product;
      const Value& weights = graph.values[step.inputs[1]];
      PlainWeights plain(weights.data);
      ops::OperatorPtr op = product.Prepare(
          1, window, {weights.dtype, weights.count, &plain, weights.tensor},
          FusionOfBand(*step.expression, band.size() * window.columns.out, product.shape.channels));
      if (op == nullptr) return Status::kOutOfMemory;
      scratch_bytes_ = std::max(scratch_bytes_, op->scratch_bytes());
      RETURN_IF_ERROR(operators_.Append(std::move(op)));
    }
    return operator_of_band_.Append(operators_.back().get());
  }

  WindowAxis rows_;
  int32_t height_;
  size_t in_row_length_;
  size_t row_length_;
  size_t first_input_;
  size_t input_count_;
  // For each input that has the layout of the output.
  std::array<size_t, Expression::kMaxOperands + 1> row_bytes_{};
  int64_t scratch_bytes_ = 0;
  std::array<int32_t, 3> last_geometry_{};
  Vector<ops::OperatorPtr> operators_;
  Vector<const ops::Operator*> operator_of_band_;
};

class BandChain final : public ops::Operator {
 public:
  Status Prepare(const Graph& graph, std::span<const Step> steps) {
    COUNT_PATH("plan/bands");
    RETURN_IF_ERROR(PrepareStages(graph, steps));
    const int32_t threads = ThreadsFor(bands_, band_cost_);
    int64_t scratch_bytes = 0;
    for (size_t i = 0; i < stage_count_; ++i) {
      scratch_bytes = std::max(scratch_bytes, stages_[i].scratch_bytes());
      if (i + 1 == stage_count_) break;
      capacities_[i] = stages_[i + 1].InputCapacity(stages_[i]);
      rows_[i] = scratch().AddPerThread<float>(threads, capacities_[i], stages_[i].row_length());
    }
    stage_scratch_ = scratch().AddPerThread<std::byte>(threads, scratch_bytes);
    held_ = scratch().AddPerThread<Range>(threads, stage_count_);
    return Status::kOk;
  }

  void Run(const ops::Arguments& arguments) const override {
    for (size_t thread = 0; thread < held_.threads; ++thread) {
      std::fill_n(held_.In(arguments.scratch, thread), stage_count_, Range{});
    }
    const Stage& last = stages_[stage_count_ - 1];
    ParallelFor(bands_, band_cost_, [&](size_t begin, size_t end, size_t thread) {
      for (size_t index = begin; index < end; ++index) {
        const Range band = last.Band(static_cast<int32_t>(index));
        Compute(arguments, thread, stage_count_ - 1, band,
                arguments.output() + band.begin * last.row_length());
      }
    });
  }

 private:
  Status PrepareStages(const Graph& graph, std::span<const Step> steps) {
    const SerialScope one_thread_each;
    size_t inputs = 0;
    int64_t multiply_adds = 0;
    for (const Step& step : steps) {
      RETURN_IF_ERROR(stages_[stage_count_++].Prepare(graph, step, inputs));
      inputs += step.inputs.size();
      multiply_adds += step.window.out_pixels() * graph.values[step.inputs[1]].count;
    }
    const int32_t bands_per_image = stages_[stage_count_ - 1].bands_per_image();
    bands_ = steps[0].action->product->shape.images * bands_per_image;
    band_cost_ = multiply_adds / bands_per_image / 4;
    return Status::kOk;
  }

  void Compute(const ops::Arguments& arguments, size_t thread, size_t stage, Range band,
               float* out) const {
    const float* x =
        stage > 0 ? Fetch(arguments, thread, stage - 1, stages_[stage].InputRows(band)) : nullptr;
    stages_[stage].Run(arguments, band, x, out, stage_scratch_.In(arguments.scratch, thread));
  }

  // Finds rows of a stage's output among those that the thread holds, and computes the rest.
  const float* Fetch(const ops::Arguments& arguments, size_t thread, size_t stage,
                     Range wanted) const {
    const Stage& source = stages_[stage];
    Range& held = held_.In(arguments.scratch, thread)[stage];
    float* const top = rows_[stage].In(arguments.scratch, thread);
    const auto address_of = [&](int32_t row) {
      return top + (row - held.begin) * source.row_length();
    };
    if (!held.contains(wanted.begin)) {
      held.begin = held.end = source.BandOf(wanted.begin).begin;
    } else if (source.BandOf(wanted.end - 1).end - held.begin > capacities_[stage]) {
      std::memmove(top, address_of(wanted.begin),
                   (held.end - wanted.begin) * source.row_length() * sizeof(float));
      held.begin = wanted.begin;
    }
    while (held.end < wanted.end) {
      const Range band = source.BandOf(held.end);
      DCHECK(band.end - held.begin <= capacities_[stage]);
      Compute(arguments, thread, stage, band, address_of(band.begin));
      held.end = band.end;
    }
    return address_of(wanted.begin);
  }

  std::array<Stage, kMaxChainLength> stages_;
  size_t stage_count_ = 0;
  size_t bands_;
  Cost band_cost_;
  // For each stage but the last: room for rows of its output, and which rows are there.
  std::array<int32_t, kMaxChainLength> capacities_;
  std::array<ops::ScratchArray<float>, kMaxChainLength> rows_;
  ops::ScratchArray<Range> held_;
  ops::ScratchArray<std::byte> stage_scratch_;
};

}  // namespace

bool RunsInBands(const Graph& graph, const Step& step) {
  // A larger filter would not stay in cache. A deeper window is bound by arithmetic, and its best
  // algorithms need many rows, or serve one thread at a time.
  constexpr size_t kMaxWeights = 32 << 10;
  constexpr size_t kMaxWindowDepth = 49;
  if (!step.is_product() || !graph.IsConstant(step.inputs[1])) return false;
  const ProductShape& shape = step.action->product->shape;
  const Value& weights = graph.values[step.inputs[1]];
  const WindowAxis& rows = step.window.rows;
  const int64_t bands = std::min<int64_t>(step.window.out_pixels() / kBandPixels, rows.out);
  const bool has_many_bands = bands * shape.images >= kMinBands;
  const auto fits_bands = [&](const ops::Operand& operand) {
    return operand.is_dense() || IsSameInEveryBand(operand, shape.channels);
  };
  return shape.in_channels > 0 && step.window.is_planar() && weights.dtype == DType::kFloat32 &&
         graph.values[step.inputs[0]].count > 0 && shape.channels > 0 && has_many_bands &&
         weights.count <= kMaxWeights &&
         (step.window.taps() == 1 || weights.count <= kMaxWindowDepth * shape.channels) &&
         rows.pad < rows.span() && rows.Input(rows.out - 1) < rows.in &&
         std::ranges::all_of(step.expression->operands(), fits_bands);
}

ops::OperatorPtr PrepareBandChain(const Graph& graph, std::span<const Step> steps) {
  DCHECK(steps.size() <= kMaxChainLength);
  return ops::Prepare<BandChain>(graph, steps);
}

}  // namespace kernels::graph
