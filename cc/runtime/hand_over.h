// A tensor that is handed over keeps its values, but perhaps not its memory: once a product has
// packed it, the packed form stands in for it. Any other use brings the plain values back for good.
#pragma once

#include <cstdint>

#include "cc/base/status.h"
#include "cc/runtime/tensor.h"
#include "cc/runtime/weights.h"

namespace kernels {

// Nobody has the address of the tensor's values.
Status HandOver(Tensor& tensor);

// To be called before `tensor.data` is used. Refuses a placeholder.
Status RequireStorage(Tensor& tensor);

// Presents a tensor to an operator while that is prepared. Without one, the weights vary.
class TensorWeights final : public WeightSource {
 public:
  explicit TensorWeights(int32_t id);
  TensorWeights(const TensorWeights&) = delete;
  // Frees plain values that a packed form has come to stand in for.
  ~TensorWeights();

  Weights weights();
  const void* Values() override;

 private:
  Tensor* tensor_;
};

}  // namespace kernels
