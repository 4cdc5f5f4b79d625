// A row of the table of ops: all that the graph knows of one. catalogue/catalogue.h lists them.
#pragma once

#include <cstddef>
#include <cstdint>

#include "cc/graph/step.h"
#include "cc/ops/operator.h"
#include "cc/runtime/weights.h"

namespace kernels::graph {

// Element i of a product's output belongs to channel `i / stride % count`.
struct Channels {
  size_t count;
  size_t stride;
  // The same for the weights, or 0 where no such rule holds.
  size_t weight_stride;
  // How many sets of weights lie one after another, each for one position of a window.
  size_t taps;
};

struct Op {
  Step operator()(Ints list = {}) const { return {.op = this, .list = list}; }

  const char* name;
  ops::OperatorPtr (*prepare)(const Step& step, const Weights& weights);

  // Set where one input, at `indices`, holds positions that the op may have to refuse.
  Status (*check)(const Step& step, const int32_t* indices) = nullptr;
  size_t indices = 0;

  // Whether the operator is best prepared knowing the second input, which it may pack.
  bool has_weights = false;
  // Set for a product that can go on to compute a formula.
  Channels (*channels)(const Step& step) = nullptr;
  // How many more inputs such a product has. They follow the operands of the formula.
  size_t parameters = 0;
  // Whether its attributes are an ops::Convolution, whose window slides over its first input.
  bool convolves = false;
};

template <typename OwnAttributes>
struct OpWith : Op {
  Step operator()(const OwnAttributes& attributes, Ints list = {}) const {
    return {.op = this, .attributes = Attributes(attributes), .list = list};
  }

  OwnAttributes Of(const Step& step) const { return step.attributes.As<OwnAttributes>(); }
};

inline const char* NameOf(const Step& step) {
  return step.caller != nullptr ? step.caller : step.op->name;
}

}  // namespace kernels::graph
