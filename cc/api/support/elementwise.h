// What the entry points of elementwise ops share.
#pragma once

#include <algorithm>
#include <cstdint>
#include <initializer_list>

#include "cc/api/support/arguments.h"
#include "cc/ops/elementwise/expression.h"

namespace kernels::api {

// A string literal as a template argument.
template <size_t kSize>
struct Name {
  constexpr Name(const char (&literal)[kSize]) {  // NOLINT(google-explicit-constructor)
    std::copy_n(literal, kSize, text);
  }

  char text[kSize];
};

// An op's kernel for each dtype that it takes.
struct Rows {
  std::initializer_list<DType> dtypes;
  std::initializer_list<ops::RowKernel> kernels;

  // For one of `dtypes`.
  const ops::RowKernel& For(DType dtype) const {
    size_t index = 0;
    while (dtypes.begin()[index] != dtype) ++index;
    return kernels.begin()[index];
  }
};

// Applies `kernel`, which is a constant, to inputs that broadcast to the shape of `out`.
Status ExecuteMap(const ops::RowKernel& kernel, std::initializer_list<graph::Operand> inputs,
                  const graph::Operand& out);

// See REQUIRE_BROADCAST.
Status RequireBroadcast(const Input& tensor, DType dtype, Shape shape, const char* shape_name,
                        Shape target, const char* target_name);

}  // namespace kernels::api

// Refuses the call unless `tensor` has `dtype` and fits `shape`, which broadcasts to `target`.
#define REQUIRE_BROADCAST(tensor, dtype, shape, target) \
  RETURN_IF_ERROR(RequireBroadcast(tensor, dtype, shape, #shape, target, #target))
