// Tensors that are constant but for the places that their input names. No output is empty.
#pragma once

#include <cstddef>
#include <cstdint>

#include "cc/base/dtype.h"
#include "cc/ops/operator.h"

namespace kernels::ops {

// `on` and `off` point to one element each.
OperatorPtr PrepareOneHot(DType dtype, size_t rows, int32_t depth, const void* on, const void* off);

void Diag(DType dtype, const void* in, int32_t count, void* out);

// From [rows, columns] to [rows, bins].
struct Histograms {
  int32_t rows;
  int32_t columns;
  int32_t bins;
  // Whether a bin only records that it was hit.
  bool binary;
};

// Each value weighs 1 if `weights` is null. One that is no bin is left out.
void Bincount(DType dtype, const int32_t* values, const void* weights, const Histograms& histograms,
              void* out);

}  // namespace kernels::ops
