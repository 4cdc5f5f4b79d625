// Tensors that are constant but for the places that their input names.
#pragma once

#include <cstddef>
#include <cstdint>

#include "cc/base/dtype.h"
#include "cc/ops/operator.h"

namespace kernels::ops {

// `on` and `off` point to one element each.
OperatorPtr PrepareOneHot(DType dtype, size_t rows, int32_t depth, const void* on, const void* off);

OperatorPtr PrepareDiag(DType dtype, int32_t count);

// From [rows, columns] to [rows, bins].
struct Histograms {
  int32_t rows;
  int32_t columns;
  int32_t bins;
  // Whether a bin only records that it was hit.
  bool binary;
};

// The inputs are the values and their weights, without which each weighs 1. A value that is no bin
// is left out. Only this output may be empty.
OperatorPtr PrepareBincount(DType dtype, const Histograms& histograms);

}  // namespace kernels::ops
