#include "cc/ops/elementwise/evaluator.h"

#include <algorithm>
#include <bit>

#include "cc/base/check.h"
#include "cc/base/path_counter.h"
#include "cc/simd/loops.h"

namespace kernels::ops {
namespace {

constexpr size_t kGranule = RowKernel::kGranule;
constexpr size_t kMaxOperands = Expression::kMaxOperands;

// A chain's few live tiles and its streams of input share a first-level cache of 32 KiB.
constexpr size_t kTileBytes = 4096;
// Where nothing needs a tile, this only lets V8 switch to optimised code now and then.
constexpr size_t kDenseTileLength = 8192;
constexpr size_t kLongestPeriod = 1024;
// From here on, finding a run costs less than copying it.
constexpr int32_t kLongRun = 256;

// Of a periodic operand. With whole vectors in it, no load straddles two cache lines.
size_t PeriodOf(const Operand& operand) {
  const size_t row = operand.nest.axis(0).extent;
  return row % simd::kLanes == 0 || row > kLongestPeriod / simd::kLanes ? row : row * simd::kLanes;
}

// Calls `body(T{})` with an unsigned type of `size` bytes.
template <typename Body>
ALWAYS_INLINE void WithElementOfSize(size_t size, const Body& body) {
  if (size == sizeof(uint32_t)) return body(uint32_t{});
  if (size == sizeof(uint8_t)) return body(uint8_t{});
  if (size == sizeof(uint64_t)) return body(uint64_t{});
  body(uint16_t{});
}

// Writes whole vectors, so `to` needs room for three more elements.
template <typename T>
ALWAYS_INLINE void Repeat(const T* value, size_t count, T* to) {
  const simd::Vec<T> vector = *value;
  size_t i = 0;
#pragma nounroll
  do {
    simd::Store(to + i, vector);
  } while ((i += simd::kLanes) < count);
}

void FillGranule(const std::byte* value, size_t size, std::byte* to) {
  WithElementOfSize(size, [&]<typename T>(T) INLINE_LAMBDA {
    const simd::Vec<T> vector = *reinterpret_cast<const T*>(value);
    simd::Unroll<kGranule / simd::kLanes>([&](size_t i) INLINE_LAMBDA {
      simd::Store(reinterpret_cast<T*>(to) + i * simd::kLanes, vector);
    });
  });
}

// Writes out what the elements [begin, end) of the result read of an operand.
MICRO_KERNEL void Expand(const Operand& operand, const std::byte* data, size_t begin, size_t end,
                         std::byte* out) {
  const bool repeats = operand.nest.axis(0).strides[0] == 0;
  WithElementOfSize(SizeOf(operand.dtype), [&]<typename T>(T) INLINE_LAMBDA {
    T* to = reinterpret_cast<T*>(out);
    operand.nest.ForEachRun(begin, end, [&](const auto& at, size_t length) INLINE_LAMBDA {
      const T* from = reinterpret_cast<const T*>(data) + at[0];
      repeats ? Repeat(from, length, to) : simd::Copy(from, length, to);
      to += length;
    });
  });
}

// For a granule or less, where a call to the host's memcpy would be most of the time.
void CopyElements(const std::byte* from, size_t count, size_t size, std::byte* to) {
  WithElementOfSize(size, [&]<typename T>(T) INLINE_LAMBDA {
    simd::Copy(reinterpret_cast<const T*>(from), count, reinterpret_cast<T*>(to));
  });
}

}  // namespace

// A tile for each operand, then for the instructions. Only those in use are ever touched.
class Evaluator::Tiles {
 public:
  std::byte* OfOperand(size_t index) { return tiles_[index].data(); }
  std::byte* OfResult(size_t index) { return tiles_[kMaxOperands + index].data(); }

 private:
  // The surplus takes what Repeat spills, and keeps the tiles out of each other's cache sets.
  alignas(16) std::array<std::array<std::byte, kTileBytes + 64>, Expression::kMaxValues> tiles_;
};

Evaluator::Access Evaluator::AccessTo(const Operand& operand) const {
  if (operand.is_dense() && !operand.immediate) return Access::kDense;
  if (operand.is_scalar()) return Access::kScalar;
  const auto& [extent, strides] = operand.nest.axis(0);
  if (operand.nest.rank() == 2 && strides[0] != 0 && extent <= int32_t{kLongestPeriod}) {
    COUNT_PATH("elementwise/periodic");
    return Access::kPeriodic;
  }
  if (extent >= kLongRun) {
    COUNT_PATH("elementwise/long-runs");
    return Access::kLongRuns;
  }
  COUNT_PATH("elementwise/short-runs");
  return Access::kShortRuns;
}

size_t Evaluator::RepeatedLength(size_t operand) const {
  if (access_[operand] == Access::kScalar) return kGranule;
  return std::min(expression_->count(), PeriodOf(expression_->operands()[operand]) + tile_length_);
}

// A result takes the first tile that holds no value which is still to be read.
void Evaluator::AssignTiles() {
  const auto instructions = expression_->instructions();
  uint32_t in_use = 0;
  tile_of_.fill(UINT8_MAX);
  for (size_t i = instructions.size(); i-- > 0;) {
    for (const Expression::Value input : instructions[i].inputs()) {
      if (Expression::IsOperand(input) || tile_of_[input - kMaxOperands] != UINT8_MAX) continue;
      tile_of_[input - kMaxOperands] = std::countr_one(in_use);
      in_use |= in_use + 1;
    }
    DCHECK(i + 1 == instructions.size() || tile_of_[i] != UINT8_MAX);
    if (i + 1 < instructions.size()) in_use &= ~(1U << tile_of_[i]);
  }
}

void Evaluator::Prepare(const Expression& expression, ScratchLayout& scratch) {
  DCHECK(!expression.instructions().empty());
  expression_ = &expression;
  access_.fill(Access::kUnused);
  granule_cost_ = 0;
  size_t widest = 1;
  bool needs_tiles = expression.instructions().size() > 1;
  for (const Expression::Instruction& instruction : expression.instructions()) {
    granule_cost_ += instruction.kernel->cycles_per_vector * (kGranule / simd::kLanes);
    widest = std::max(widest, SizeOf(instruction.kernel->out_dtype));
    for (const Expression::Value input : instruction.inputs()) {
      if (!Expression::IsOperand(input)) continue;
      access_[input] = AccessTo(expression.operands()[input]);
      widest = std::max(widest, SizeOf(expression.operands()[input].dtype));
      needs_tiles |= access_[input] == Access::kPeriodic || access_[input] == Access::kShortRuns;
    }
  }
  tile_length_ = needs_tiles ? kTileBytes / widest : kDenseTileLength;
  is_shared_ = ThreadsFor(DivideRoundingUp(expression.count(), kGranule), granule_cost_) > 1;
  AssignTiles();
  for (size_t i = 0; i < expression.operands().size(); ++i) {
    if (access_[i] != Access::kScalar && access_[i] != Access::kPeriodic) continue;
    repeated_[i] =
        scratch.Add<std::byte>(RepeatedLength(i) * SizeOf(expression.operands()[i].dtype));
  }
}

void Evaluator::Bind(Bindings& bindings, std::byte* scratch) const {
  const auto operands = expression_->operands();
  for (size_t i = 0; i < operands.size() && expression_->count() > 0; ++i) {
    if (access_[i] != Access::kScalar && access_[i] != Access::kPeriodic) continue;
    const Operand& operand = operands[i];
    std::byte* repeated = repeated_[i].In(scratch);
    if (operand.immediate) bindings[i] = reinterpret_cast<const std::byte*>(&*operand.immediate);
    if (access_[i] == Access::kScalar) {
      FillGranule(bindings[i], SizeOf(operand.dtype), repeated);
    } else {
      Expand(operand, bindings[i], 0, RepeatedLength(i), repeated);
    }
    bindings[i] = repeated;
  }
}

ALWAYS_INLINE void Evaluator::RunInstructions(RowInput* values, size_t count, Tiles& tiles,
                                              std::byte* out) const {
  const auto instructions = expression_->instructions();
  for (size_t i = 0; i < instructions.size(); ++i) {
    const auto& [kernel, sources] = instructions[i];
    std::array<RowInput, RowKernel::kMaxArity> inputs;
    simd::Unroll<RowKernel::kMaxArity>([&](size_t k)
                                           INLINE_LAMBDA { inputs[k] = values[sources[k]]; });
    std::byte* result = i + 1 == instructions.size() ? out : tiles.OfResult(tile_of_[i]);
    kernel->run(inputs.data(), result, count);
    values[kMaxOperands + i] = {result, SizeOf(kernel->out_dtype)};
  }
}

void Evaluator::EvaluateTile(RowInput* values, size_t count, Tiles& tiles, std::byte* out) const {
  if (count % kGranule == 0) return RunInstructions(values, count, tiles, out);

  // The last granule overlaps the one before it, or is padded where there is none. It is computed
  // first and stored last, since `out` may be an operand.
  const size_t tail = std::min(count, kGranule);
  std::array<RowInput, Expression::kMaxValues> tail_values;
  alignas(16) std::array<std::array<std::byte, kGranule * sizeof(Complex)>, kMaxOperands + 1>
      granules;
  for (size_t i = 0; i < expression_->operands().size(); ++i) {
    const auto [data, step] = values[i];
    tail_values[i] = {data + (count - tail) * step, step};
    if (tail == kGranule || step == 0) continue;
    FillGranule(data, step, granules[i].data());
    CopyElements(data, tail, step, granules[i].data());
    tail_values[i].data = granules[i].data();
  }
  std::byte* last = granules.back().data();
  RunInstructions(tail_values.data(), kGranule, tiles, last);
  if (count > kGranule) EvaluateTile(values, count - count % kGranule, tiles, out);
  const size_t size = SizeOf(expression_->instructions().back().kernel->out_dtype);
  CopyElements(last, tail, size, out + (count - tail) * size);
}

MICRO_KERNEL void Evaluator::Evaluate(const Bindings& bindings, size_t begin, size_t end,
                                      void* out) const {
  DCHECK(begin <= end && end <= expression_->count());
  const auto operands = expression_->operands();
  const size_t out_size = SizeOf(expression_->instructions().back().kernel->out_dtype);
  Tiles tiles;
  std::array<RowInput, Expression::kMaxValues> values;
  auto* to = static_cast<std::byte*>(out);
  while (begin < end) {
    size_t count = std::min(end - begin, tile_length_);
    for (size_t i = 0; i < operands.size(); ++i) {
      if (access_[i] != Access::kLongRuns) continue;
      const size_t run = operands[i].nest.axis(0).extent;
      count = std::min(count, run - begin % run);
    }
    for (size_t i = 0; i < operands.size(); ++i) {
      const Operand& operand = operands[i];
      const size_t size = SizeOf(operand.dtype);
      values[i] = {bindings[i], size};
      switch (access_[i]) {
        case Access::kUnused:
        case Access::kScalar:
          values[i].step = 0;
          break;
        case Access::kDense:
          values[i].data = bindings[i] != nullptr ? bindings[i] + begin * size : to;
          break;
        case Access::kPeriodic:
          values[i].data += begin % PeriodOf(operand) * size;
          break;
        case Access::kLongRuns:
          operand.nest.ForEach(begin, begin + 1,
                               [&](const auto& at) { values[i].data += at[0] * size; });
          if (operand.nest.axis(0).strides[0] != 0) break;
          FillGranule(values[i].data, size, tiles.OfOperand(i));
          values[i] = {tiles.OfOperand(i), 0};
          break;
        case Access::kShortRuns:
          Expand(operand, bindings[i], begin, begin + count, tiles.OfOperand(i));
          values[i].data = tiles.OfOperand(i);
      }
    }
    EvaluateTile(values.data(), count, tiles, to);
    to += count * out_size;
    begin += count;
  }
}

void Evaluator::EvaluateAll(const Bindings& bindings, void* out) const {
  const size_t count = expression_->count();
  if (!is_shared_) return Evaluate(bindings, 0, count, out);
  const size_t granule_bytes =
      kGranule * SizeOf(expression_->instructions().back().kernel->out_dtype);
  ParallelFor(DivideRoundingUp(count, kGranule), granule_cost_,
              [&](size_t begin, size_t end, size_t) {
                Evaluate(bindings, begin * kGranule, std::min(end * kGranule, count),
                         static_cast<std::byte*>(out) + begin * granule_bytes);
              });
}

}  // namespace kernels::ops
