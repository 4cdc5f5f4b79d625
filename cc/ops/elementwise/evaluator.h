// The one elementwise engine, behind plain maps, fused chains and the epilogues of products.
//
// It works on tiles that fit the first-level cache. Each operand is brought into one of the two
// forms that a RowKernel reads, so one dense loop serves every pattern of broadcasting.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

#include "cc/ops/elementwise/expression.h"
#include "cc/ops/scratch.h"
#include "cc/runtime/parallel.h"

namespace kernels::ops {

class Evaluator {
 public:
  // Where each operand's values are during one run.
  using Bindings = std::array<const std::byte*, Expression::kMaxOperands>;

  // `expression` has at least one instruction, and outlives the evaluator.
  void Prepare(const Expression& expression, ScratchLayout& scratch);

  // Takes the address of each operand that is no immediate, and writes short ones out in `scratch`.
  void Bind(Bindings& bindings, std::byte* scratch) const;

  // Computes the elements [begin, end) of the result, and stores them from `out` on. That may be in
  // a dense operand of the same dtype. One that is bound to null has only those elements, at `out`.
  // Threads may work on different ranges at once.
  void Evaluate(const Bindings& bindings, size_t begin, size_t end, void* out) const;

  // All the elements, in parallel.
  void EvaluateAll(const Bindings& bindings, void* out) const;

 private:
  enum class Access : uint8_t {
    kUnused,
    kDense,
    // One value, which Bind repeats to fill a granule.
    kScalar,
    // A short row over and over, which Bind repeats to cover a tile that starts anywhere in it.
    kPeriodic,
    // Long runs of the innermost axis. A tile stays within one, where it is dense or scalar.
    kLongRuns,
    // Anything else is written out for each tile.
    kShortRuns,
  };

  class Tiles;

  Access AccessTo(const Operand& operand) const;
  size_t RepeatedLength(size_t operand) const;
  void AssignTiles();
  void RunInstructions(RowInput* values, size_t count, Tiles& tiles, std::byte* out) const;
  void EvaluateTile(RowInput* values, size_t count, Tiles& tiles, std::byte* out) const;

  const Expression* expression_;
  std::array<Access, Expression::kMaxOperands> access_;
  std::array<ScratchArray<std::byte>, Expression::kMaxOperands> repeated_;
  // Which tile holds each instruction's result.
  std::array<uint8_t, Expression::kMaxInstructions> tile_of_;
  size_t tile_length_;
  Cost granule_cost_;
  bool is_shared_;
};

}  // namespace kernels::ops
