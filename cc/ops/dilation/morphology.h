// The operations of morphology on an image of bytes. The inputs are the image and the element.
#pragma once

#include <cstdint>

#include "cc/base/arithmetic.h"
#include "cc/base/morphology.h"
#include "cc/ops/operator.h"

namespace kernels::ops {

// The output is not empty.
struct Morphology {
  MorphologyOperation operation;
  int32_t height;
  int32_t width;
  int32_t channels;
  int32_t element_height;
  int32_t element_width;
  // Those of the result that the output holds.
  Range rows;
};

OperatorPtr PrepareMorphology(const Morphology& morphology);

}  // namespace kernels::ops
