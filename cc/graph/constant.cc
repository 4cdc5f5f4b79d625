#include "cc/graph/constant.h"

#include <algorithm>
#include <bit>
#include <cstring>

#include "cc/graph/plan_table.h"
#include "cc/graph/run_once.h"
#include "cc/graph/step_store.h"
#include "cc/runtime/context.h"
#include "cc/runtime/vector.h"

namespace kernels::graph {

// A tensor, an upload, or the outputs of a step.
struct ConstantNode : HeapObject {
  bool is_folded() const { return recipe.op != nullptr; }
  bool lacks_values() const { return is_folded() && storage.data() == nullptr; }

  ConstantNode* next = nullptr;
  uint32_t hash;
  bool is_listed = false;
  int32_t shares = 0;
  int32_t pins = 0;
  // A tensor's id. Any other has a negative number for each part, from this one upwards.
  int32_t owner;
  size_t parts;
  // Its share of the table's bytes.
  int64_t counted_bytes = 0;

  Buffer<std::byte> storage = {};
  int64_t storage_bytes = 0;
  // Where in the storage each output of the recipe is.
  Vector<size_t> offsets = {};

  Step recipe = {};
  Vector<Constant> inputs = {};
  StepStore lists = {};
};

namespace {

ConstantTable& Table() { return plans.constants(); }

uint32_t Mix(uint32_t hash, uint32_t word) { return std::rotl((hash ^ word) * 0x9e3779b1U, 13); }

}  // namespace

Constant::Constant(ConstantNode* node, size_t part) : node_(node), part_(part) {
  if (node_ != nullptr) ++node_->shares;
}

Constant::~Constant() {
  if (node_ != nullptr && --node_->shares == 0) Table().Release(*node_);
}

int32_t Constant::tensor() const { return node_ != nullptr ? std::max(node_->owner, 0) : 0; }

bool Constant::is_stale() const { return node_ != nullptr && !node_->is_listed; }

bool Constant::is_folded() const { return node_ != nullptr && node_->is_folded(); }

bool Constant::is_handed_over() const {
  return tensor() != 0 && context.tensors.Find(tensor())->handed_over;
}

int32_t Constant::owner() const { return node_->owner + static_cast<int32_t>(part_); }

Pin::~Pin() {
  // Passes look at small constants for each plan, and should not wait for them.
  constexpr int64_t kSmallBytes = 16 << 10;
  ConstantNode* node = constant_.node_;
  if (node == nullptr || --node->pins > 0) return;
  if (!node->is_folded() || node->storage_bytes <= kSmallBytes) return;
  node->storage = {};
  Table().Recount(*node);
}

Status Pin::Hold(const Constant& constant) {
  ConstantNode& node = *constant.node_;
  Pin held;
  held.constant_ = constant;
  ++node.pins;
  if (Tensor* tensor = context.tensors.Find(node.owner)) {
    RETURN_IF_ERROR(RequireStorage(*tensor));
    held.data_ = tensor->data;
  } else {
    if (node.lacks_values()) RETURN_IF_ERROR(Table().Compute(constant));
    held.data_ = node.storage.data() + (node.is_folded() ? node.offsets[constant.part_] : 0);
  }
  *this = std::move(held);
  return Status::kOk;
}

ConstantWeights::ConstantWeights(const Operand& operand, const Constant& constant)
    : constant_(constant), of_tensor_(constant.tensor()), weights_(of_tensor_.weights()) {
  if (weights_.are_constant()) return;
  weights_ = {operand.dtype, operand.count()};
  if (!constant) return;
  weights_.source = this;
  weights_.owner = constant.owner();
}

const void* ConstantWeights::Values() {
  return pin_.Hold(constant_) == Status::kOk ? pin_.data<void>() : nullptr;
}

ConstantNode* ConstantTable::Find(uint32_t hash,
                                  FunctionRef<bool(const ConstantNode&)> is_it) const {
  ConstantNode* node = buckets_[hash % kBuckets];
  while (node != nullptr && !(node->hash == hash && is_it(*node))) node = node->next;
  return node;
}

ConstantNode* ConstantTable::FindTensor(int32_t id) const {
  if (buckets_[id % kBuckets] == nullptr) return nullptr;
  return Find(id, [&](const ConstantNode& node) { return node.owner == id; });
}

Status ConstantTable::Create(uint32_t hash, size_t parts, Constant& constant) {
  if (last_owner_ < -kMaxCount + static_cast<int64_t>(parts)) last_owner_ = 0;
  last_owner_ -= static_cast<int32_t>(parts);
  constant = {new ConstantNode{.hash = hash, .owner = last_owner_, .parts = parts}, 0};
  return constant ? Status::kOk : Status::kOutOfMemory;
}

// Others find it only once it is complete.
void ConstantTable::List(ConstantNode& node) {
  node.next = std::exchange(buckets_[node.hash % kBuckets], &node);
  node.is_listed = true;
  Recount(node);
}

void ConstantTable::Unlist(ConstantNode& node) {
  if (!std::exchange(node.is_listed, false)) return;
  ConstantNode** link = &buckets_[node.hash % kBuckets];
  while (*link != &node) link = &(*link)->next;
  *link = node.next;
}

void ConstantTable::Recount(ConstantNode& node) {
  const int64_t bytes = sizeof(node) + node.lists.bytes() + node.inputs.size() * sizeof(Constant) +
                        (node.lacks_values() ? 0 : node.storage_bytes);
  bytes_ += bytes - std::exchange(node.counted_bytes, bytes);
}

// A node releases its inputs, and a chain of them may be too long for the stack.
void ConstantTable::Release(ConstantNode& node) {
  Unlist(node);
  node.next = std::exchange(dying_, &node);
  if (std::exchange(is_destroying_, true)) return;
  while (dying_ != nullptr) {
    const ConstantNode* dead = std::exchange(dying_, dying_->next);
    for (size_t i = 0; i < dead->parts; ++i) {
      context.cache.Forget(dead->owner + static_cast<int32_t>(i));
    }
    bytes_ -= dead->counted_bytes;
    delete dead;
  }
  is_destroying_ = false;
}

Status ConstantTable::OfTensor(const Tensor& tensor, Constant& constant) {
  constant = {FindTensor(tensor.id), 0};
  if (constant) return Status::kOk;
  // It has no parts of its own: what is packed of a tensor goes with that.
  RETURN_IF_ERROR(Create(tensor.id, 0, constant));
  constant.node_->owner = tensor.id;
  List(*constant.node_);
  return Status::kOk;
}

Status ConstantTable::OfBytes(std::span<const std::byte> bytes, Constant& constant) {
  // An odd stride meets every byte of an element.
  constexpr size_t kSamples = 64;
  uint32_t hash = bytes.size();
  for (size_t i = 0; i < bytes.size(); i += (bytes.size() / kSamples) | 1) {
    hash = Mix(hash, static_cast<uint32_t>(bytes[i]));
  }
  const auto has_them = [&](const ConstantNode& node) {
    return node.owner < 0 && !node.is_folded() && node.storage_bytes == std::ssize(bytes) &&
           (bytes.empty() || std::memcmp(node.storage.data(), bytes.data(), bytes.size()) == 0);
  };
  constant = {Find(hash, has_them), 0};
  if (constant) return Status::kOk;
  RETURN_IF_ERROR(Create(hash, 1, constant));
  ConstantNode& node = *constant.node_;
  node.storage_bytes = bytes.size();
  RETURN_IF_ERROR(node.storage.Allocate(node.storage_bytes));
  std::ranges::copy(bytes, node.storage.data());
  List(node);
  return Status::kOk;
}

Status ConstantTable::OfStep(const Step& step, std::span<const Constant> inputs, Constant& constant,
                             bool& is_new) {
  uint32_t hash = Mix(std::bit_cast<uint32_t>(step.op), step.output().count());
  for (const Constant& input : inputs) hash = Mix(hash, input ? input.owner() : 0);
  for (const Ints words : {step.attributes.words(), step.list}) {
    for (const int32_t word : words) hash = Mix(hash, word);
  }
  const auto does_it = [&](const ConstantNode& node) {
    return std::ranges::equal(node.inputs, inputs) && node.recipe.DoesSameAs(step);
  };
  constant = {Find(hash, does_it), 0};
  is_new = !constant;
  if (constant) return Status::kOk;

  RETURN_IF_ERROR(Create(hash, step.outputs.size(), constant));
  ConstantNode& node = *constant.node_;
  node.recipe = step;
  RETURN_IF_ERROR(node.lists.Keep(node.recipe));
  RETURN_IF_ERROR(node.inputs.Assign(inputs));
  for (const Operand& output : step.outputs) {
    node.storage_bytes = RoundUp<int64_t>(node.storage_bytes, alignof(std::max_align_t));
    RETURN_IF_ERROR(node.offsets.Append(node.storage_bytes));
    node.storage_bytes += int64_t{output.count()} * SizeOf(output.dtype);
  }
  List(node);
  return Status::kOk;
}

Status ConstantTable::Evaluate(ConstantNode& node) {
  const Step& step = node.recipe;
  Buffer<std::byte> storage;
  Vector<Pin> pins;
  RETURN_IF_ERROR(storage.Allocate(node.storage_bytes));
  const size_t weights = step.op->has_weights ? Step::kWeights : 0;
  const auto locate = [&](size_t position, const Operand&, void*& address) {
    if (position >= step.inputs.size()) {
      address = storage.data() + node.offsets[position - step.inputs.size()];
      return Status::kOk;
    }
    RETURN_IF_ERROR(pins.Append({}));
    RETURN_IF_ERROR(pins.back().Hold(node.inputs[position]));
    address = const_cast<void*>(pins.back().data<void>());
    return Status::kOk;
  };
  RETURN_IF_ERROR(
      weights == 0
          ? RunOnce(step, {}, locate)
          : RunOnce(step, ConstantWeights(step.input(weights), node.inputs[weights]).weights(),
                    locate));
  node.storage = std::move(storage);
  Recount(node);
  return Status::kOk;
}

// Evaluates whatever the target needs first, without recursion.
Status ConstantTable::Compute(const Constant& target) {
  Vector<Constant> pending;
  Vector<Pin> computed;
  RETURN_IF_ERROR(pending.Append(target));
  while (!pending.empty()) {
    const size_t depth = pending.size();
    ConstantNode& node = *pending.back().node_;
    if (node.lacks_values()) {
      for (const Constant& input : node.inputs) {
        if (input && input.node_->lacks_values()) RETURN_IF_ERROR(pending.Append(input));
      }
      if (pending.size() > depth) continue;
      RETURN_IF_ERROR(Evaluate(node));
    }
    Pin pin;
    RETURN_IF_ERROR(pin.Hold(pending.back()));
    RETURN_IF_ERROR(computed.Append(std::move(pin)));
    pending.Truncate(depth - 1);
  }
  return Status::kOk;
}

bool ConstantTable::MarkStale(int32_t tensor) {
  ConstantNode* node = FindTensor(tensor);
  if (node != nullptr) Unlist(*node);
  return node != nullptr;
}

bool ConstantTable::IsPinned(int32_t tensor) const {
  const ConstantNode* node = FindTensor(tensor);
  return node != nullptr && node->pins > 0;
}

}  // namespace kernels::graph
