#pragma once

#include <cstddef>

#include "cc/base/shape.h"
#include "cc/ops/elementwise/expression.h"
#include "cc/ops/operator.h"

namespace kernels::ops {

// out = softmax(logits(queries · keys)) · values. Each shape is of matrices as they are stored,
// after batches, and none is empty. The batches of the queries and keys broadcast to those of the
// scores, and the values' to the output's, which has a row for each row of scores.
struct Attention {
  Shape queries;
  Shape keys;
  Shape values;
  Shape scores;
  Shape out;
  bool transpose_keys;
  bool transpose_values;
  // Whether a row whose softmax is NaN, as that of a query which sees no key is, weighs nothing.
  bool zeroes_nan_weights;
};

// The inputs are the operands of `logits`, of which the scores are absent, and then the queries,
// keys and values. With no instruction, it has no operand either.
OperatorPtr PrepareAttention(const Attention& attention, const Expression& logits);

// Whether that is as fast as its steps one by one, on any number of threads. Each of `matrices` of
// [keys, depth] meets `queries` rows. If not, the scores have few rows, or short ones.
bool IsAttentionWorthFusing(size_t matrices, size_t queries, size_t keys, size_t depth);

}  // namespace kernels::ops
