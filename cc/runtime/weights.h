// What an operator knows of its weights when it is prepared.
#pragma once

#include <cstddef>
#include <cstdint>

#include "cc/base/dtype.h"

namespace kernels {

// Constant weights may exist only in a packed form, or as the recipe by which a plan folds them.
class WeightSource {
 public:
  // The values in their plain order, which stay while the operator is prepared. Null when out of
  // memory.
  virtual const void* Values() = 0;

 protected:
  ~WeightSource() = default;
};

struct Weights {
  // False where the values vary from run to run, so that nothing can be made of them beforehand.
  bool are_constant() const { return source != nullptr; }

  // It may take long, so look in the cache first.
  template <typename T = float>
  const T* Values() const {
    return static_cast<const T*>(source->Values());
  }

  DType dtype = DType::kFloat32;
  size_t count = 0;
  WeightSource* source = nullptr;
  // The number under which the cache keeps what is made of them. With 0 it keeps nothing.
  int32_t owner = 0;
  // Whether a packed form is to replace them. Every shape should then use the same one.
  bool handed_over = false;
};

}  // namespace kernels
