// A whole product: cut into blocks that stay in cache, spread over the threads, with its epilogue.
#pragma once

#include <cstddef>

#include "cc/base/dtype.h"
#include "cc/base/function_ref.h"
#include "cc/base/status.h"
#include "cc/ops/epilogue.h"
#include "cc/ops/gemm/block.h"
#include "cc/runtime/parallel.h"

namespace kernels::ops::gemm {

// Asks for the `starts` of a RowTable, for `count` rows from `first`.
struct RowRequest {
  size_t first;
  size_t count;
  const float** starts;
  size_t stride;
  // Room for a copy of all those rows.
  float* scratch;
};

// `batches` results of `rows` by `right.columns`, one after another. Only the depth may be 0.
struct Product {
  DType dtype;
  size_t batches = 1;
  size_t rows;
  size_t segments = 1;
  // Whether `locate_rows` uses its scratch.
  bool copies_rows;
  FunctionRef<void(size_t batch, const RowRequest&)> locate_rows;
  PackedMatrix right;
  // How far beyond `right.data` a batch's matrix lies.
  FunctionRef<size_t(size_t batch)> right_offset;
  float* out;
};

Status Multiply(const Product& product, const Epilogue& epilogue);

// Where a block of the output goes, with the part of `epilogue` that a micro-kernel applies.
Destination DestinationOf(float* data, size_t row_stride, size_t first_column,
                          const Epilogue& epilogue);

// Two vector multiply-adds a cycle, at best.
constexpr Cost CostOfProducts(int64_t count) { return count / 6 + 1; }

}  // namespace kernels::ops::gemm
