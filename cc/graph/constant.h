// The constants of all plans. Each exists once, however many plans have it: the same tensor, the
// same bytes, or the same step on the same constants give the same one. So what is folded or packed
// for one plan is there for the next.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>

#include "cc/base/function_ref.h"
#include "cc/graph/step.h"
#include "cc/runtime/hand_over.h"
#include "cc/runtime/tensor.h"
#include "cc/runtime/weights.h"

namespace kernels::graph {

struct ConstantNode;

// A share in one. It need not have values just now: a Pin has those.
class Constant {
 public:
  Constant() = default;
  Constant(const Constant& other) : Constant(other.node_, other.part_) {}
  Constant(Constant&& other) noexcept
      : node_(std::exchange(other.node_, nullptr)), part_(other.part_) {}
  Constant& operator=(Constant other) noexcept {
    std::swap(node_, other.node_);
    std::swap(part_, other.part_);
    return *this;
  }
  ~Constant();

  explicit operator bool() const { return node_ != nullptr; }
  bool operator==(const Constant&) const = default;

  // Another output of the same step.
  Constant Part(size_t index) const { return {node_, index}; }

  // The tensor that it stands for, or 0.
  int32_t tensor() const;
  // Whether that tensor has been written or disposed since.
  bool is_stale() const;
  bool is_folded() const;
  bool is_handed_over() const;
  // The number under which the cache keeps what is packed of it.
  int32_t owner() const;

 private:
  friend class ConstantTable;
  friend class Pin;

  Constant(ConstantNode* node, size_t part);

  ConstantNode* node_ = nullptr;
  size_t part_ = 0;
};

// Keeps the plain values of a constant. Those of a large folded one are freed when no pin is left,
// and computed again if they are needed.
class Pin {
 public:
  Pin() = default;
  Pin(Pin&& other) noexcept { *this = std::move(other); }
  Pin& operator=(Pin&& other) noexcept {
    std::swap(constant_, other.constant_);
    std::swap(data_, other.data_);
    return *this;
  }
  ~Pin();

  Status Hold(const Constant& constant);

  template <typename T = float>
  const T* data() const {
    return static_cast<const T*>(data_);
  }

 private:
  Constant constant_;
  const void* data_ = nullptr;
};

// Presents an operand to an operator that is being prepared. With no constant, the weights vary.
class ConstantWeights final : public WeightSource {
 public:
  ConstantWeights(const Operand& operand, const Constant& constant);

  const Weights& weights() const { return weights_; }
  const void* Values() override;

 private:
  Constant constant_;
  TensorWeights of_tensor_;
  Pin pin_;
  Weights weights_;
};

class ConstantTable {
 public:
  Status OfTensor(const Tensor& tensor, Constant& constant);
  Status OfBytes(std::span<const std::byte> bytes, Constant& constant);
  // The first output of `step`, which does not run yet. An absent input has no constant.
  Status OfStep(const Step& step, std::span<const Constant> inputs, Constant& constant,
                bool& is_new);

  // Hears that a tensor has been written or disposed. Returns whether it was a constant.
  bool MarkStale(int32_t tensor);
  bool Has(int32_t tensor) const { return FindTensor(tensor) != nullptr; }
  // Whether some plan has the address of the tensor's values.
  bool IsPinned(int32_t tensor) const;

  // What they hold, apart from tensors and packed copies.
  int64_t bytes() const { return bytes_; }

 private:
  friend Constant;
  friend Pin;

  static constexpr size_t kBuckets = 1 << 13;

  ConstantNode* Find(uint32_t hash, FunctionRef<bool(const ConstantNode&)> is_it) const;
  ConstantNode* FindTensor(int32_t id) const;
  Status Create(uint32_t hash, size_t parts, Constant& constant);
  void List(ConstantNode& node);
  void Unlist(ConstantNode& node);
  void Release(ConstantNode& node);
  void Recount(ConstantNode& node);
  Status Compute(const Constant& target);
  Status Evaluate(ConstantNode& node);

  std::array<ConstantNode*, kBuckets> buckets_{};
  // Those that have lost their last share.
  ConstantNode* dying_ = nullptr;
  bool is_destroying_ = false;
  int32_t last_owner_ = 0;
  int64_t bytes_ = 0;
};

}  // namespace kernels::graph
