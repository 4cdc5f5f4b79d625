// What a recorded step does. Passes never change this, so every graph made of a recording shares
// it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>

#include "cc/base/window.h"
#include "cc/ops/copy/transpose.h"
#include "cc/ops/elementwise/expression.h"
#include "cc/ops/operator.h"
#include "cc/runtime/vector.h"
#include "cc/runtime/weight_cache.h"

namespace kernels::graph {

// An entry point with its arguments, for one that looks at values and may refuse them.
class Invocation : public HeapObject {
 public:
  virtual ~Invocation() = default;
  virtual Status Run(const ops::Arguments& arguments) const = 0;
};

// What passes need to know of a convolution or a matrix product.
struct ProductShape {
  bool takes_fusion() const { return channels > 0; }

  // Element i of the output belongs to channel `i / channel_stride % channels`.
  size_t channels = 0;
  size_t channel_stride = 1;
  // The same for the weights, or 0 where no such rule holds.
  size_t weight_stride = 1;
  // Not 0 for a window that slides over an input whose channels are last.
  size_t in_channels = 0;
  size_t images = 0;
  Window window;
};

class Product : public HeapObject {
 public:
  explicit Product(const ProductShape& shape) : shape(shape) {}
  virtual ~Product() = default;
  virtual ops::OperatorPtr Prepare(size_t images, const Window& window, Weights weights,
                                   const ops::Expression& fusion) const = 0;

  const ProductShape shape;
};

struct PaddedAxis {
  int32_t before;
  int32_t size;
  int32_t after;
};

// At most one of the pointers is set. With none, the step is a map, which its expression describes.
struct Action : HeapObject {
  const char* name;
  ops::OperatorPtr op;
  std::unique_ptr<Invocation> invocation;
  std::unique_ptr<Product> product;

  // What passes know of `op`. Here it pads with a constant, of which these are the bytes.
  Vector<PaddedAxis> padding;
  uint64_t padding_value = 0;
  std::optional<ops::Transposition> transposition;
  // Not 0 where it joins or splits matrices with so many rows.
  size_t piece_rows = 0;
};

// A plain copy of a value.
[[clang::no_destroy]] inline const Action kCopy{.name = "Copy"};

}  // namespace kernels::graph
