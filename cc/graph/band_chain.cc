// A band is computed when the next stage asks for its rows. It comes from the same operator
// whichever thread asks, so two threads that both need it get the same bits.
#include "cc/graph/band_chain.h"

#include <algorithm>
#include <array>
#include <cstring>

#include "cc/ops/conv/convolution.h"
#include "cc/runtime/parallel.h"

namespace kernels::graph {
namespace {

using ops::Expression;

// Enough to fill the tiles of a GEMM and repay a call.
constexpr int32_t kBandPixels = 256;

// Fewer would not go round the threads.
constexpr int64_t kMinBands = 8;

bool IsSameInEveryBand(const Operand& operand, size_t channels) {
  return operand.count() == 1 || operand.IsPerChannel(channels, 1);
}

Operands FormulaOperandsOf(const Step& step) { return step.inputs.subspan(Step::kWeights + 1); }

// Prepares `whole` for a band of one image, which has the geometry of `conv`.
ops::OperatorPtr PrepareBand(const Graph& graph, const Step& whole, const ops::Convolution& conv) {
  const std::array dimensions = {static_cast<int32_t>(conv.out_pixels()),
                                 static_cast<int32_t>(conv.out_channels)};
  const Shape shape(dimensions);
  std::array<Operand, Expression::kMaxOperands + 1> inputs;
  std::ranges::copy(whole.inputs, inputs.begin());
  for (size_t i = Step::kWeights + 1; i < whole.inputs.size(); ++i) {
    Operand& operand = inputs[i];
    const bool is_same = IsSameInEveryBand(operand, conv.out_channels);
    operand.shape = shape.Axes(!is_same ? 0 : operand.count() == 1 ? 2 : 1, 2);
    operand.broadcast = shape;
  }
  const Operand output{.shape = shape};
  Step band = whole;
  band.attributes = Attributes(conv);
  band.inputs = {inputs.data(), whole.inputs.size()};
  band.outputs = {&output, 1};
  const Operand& filter = whole.input(Step::kWeights);
  return band.op->prepare(band, ConstantWeights(filter, graph.ConstantOf(filter)).weights());
}

// One of the convolutions. Its rows are numbered through all the images of the batch.
class Stage {
 public:
  Status Prepare(const Graph& graph, const Step& step, size_t first_input) {
    const auto conv = step.attributes.As<ops::Convolution>();
    const WindowAxis& columns = conv.window.columns;
    rows_ = conv.window.rows;
    in_row_length_ = columns.in * conv.in_channels;
    row_length_ = columns.out * conv.out_channels;
    const int32_t bands = std::max(rows_.out / DivideRoundingUp(kBandPixels, columns.out), 1);
    height_ = DivideRoundingUp(rows_.out, bands);
    first_input_ = first_input;
    input_count_ = step.inputs.size();
    for (size_t i = Step::kWeights + 1; i < input_count_; ++i) {
      if (!IsSameInEveryBand(step.input(i), conv.out_channels))
        row_bytes_[i] = row_length_ * SizeOf(step.input(i).dtype);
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
    auto conv = step.attributes.As<ops::Convolution>();
    conv.batch = 1;
    WindowAxis& rows = conv.window.rows;
    rows.in = input.size();
    rows.out = band.size();
    rows.pad = input.begin - rows_.Input(band.begin);
    const std::array geometry = {rows.in, rows.out, rows.pad};
    if (std::exchange(last_geometry_, geometry) != geometry) {
      ops::OperatorPtr op = PrepareBand(graph, step, conv);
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
      multiply_adds += step.attributes.As<ops::Convolution>().window.out_pixels() *
                       step.input(Step::kWeights).count();
    }
    const int32_t bands_per_image = stages_[stage_count_ - 1].bands_per_image();
    bands_ = steps[0].attributes.As<ops::Convolution>().batch * bands_per_image;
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
  if (!step.op->convolves) return false;
  const auto conv = step.attributes.As<ops::Convolution>();
  const Operand& filter = step.input(Step::kWeights);
  const WindowAxis& rows = conv.window.rows;
  const int64_t bands = std::min<int64_t>(conv.window.out_pixels() / kBandPixels, rows.out);
  const bool has_many_bands = bands * conv.batch >= kMinBands;
  const auto fits_bands = [&](const Operand& operand) {
    return operand.is_dense() || IsSameInEveryBand(operand, conv.out_channels);
  };
  return conv.layout == Layout::kNhwc && conv.window.is_planar() && !conv.input_empty() &&
         !conv.output_empty() && has_many_bands && graph.IsConstant(filter) &&
         filter.dtype == DType::kFloat32 && filter.count() <= kMaxWeights &&
         (conv.taps() == 1 || filter.count() <= kMaxWindowDepth * conv.out_channels) &&
         rows.pad < rows.span() && rows.Input(rows.out - 1) < rows.in &&
         std::ranges::all_of(FormulaOperandsOf(step), fits_bands);
}

ops::OperatorPtr PrepareBandChain(const Graph& graph, std::span<const Step> steps) {
  DCHECK(steps.size() <= kMaxChainLength);
  return ops::Prepare<BandChain>(graph, steps);
}

}  // namespace kernels::graph
