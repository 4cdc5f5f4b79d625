#include "cc/ops/search/box_tree.h"

namespace kernels::ops {

Status BoxTree::Allocate(size_t capacity) {
  const size_t leaves = DivideRoundingUp(capacity, kLeafBoxes);
  for (size_t level = 1; level < leaves; level *= kChildren) first_leaf_ += level;
  const size_t nodes = first_leaf_ * kChildren + 1;
  RETURN_IF_ERROR(entries_.Allocate(capacity));
  RETURN_IF_ERROR(nodes_.Allocate(nodes));
  std::fill_n(nodes_.data(), nodes, Node{});
  return Status::kOk;
}

void BoxTree::Append(Box box, int32_t rank) {
  const auto parent = [](size_t node) { return (node - 1) / kChildren; };
  const size_t leaf = first_leaf_ + count_ / kLeafBoxes;
  entries_[count_++] = {box, rank};
  for (size_t node = leaf; node > 0; node = parent(node)) nodes_[node].Include({{box, box}, rank});

  size_t full = leaf;
  size_t size = kLeafBoxes;
  for (; count_ % (size * kChildren) == 0; size *= kChildren) full = parent(full);
  if (full != leaf) Rebuild(full, entries_.data() + count_ - size, size);
}

// Splits by the edge that varies most, measured in sides of the boxes, as the range of a search is.
void BoxTree::SplitAtMedian(Entry* entries, size_t count) {
  BoxRange all;
  simd::Vec<float> sides = 0;
  for (size_t i = 0; i < count; ++i) {
    all.Include({entries[i].box, entries[i].box});
    sides += SidesOf(entries[i].box);
  }
  const simd::Vec<float> spread = (all.outer - all.inner) / sides;
  int32_t edge = 0;
  for (int32_t i = 1; i < simd::kLanes; ++i) edge = spread[i] > spread[edge] ? i : edge;
  std::nth_element(entries, entries + count / 2, entries + count,
                   [=](const Entry& a, const Entry& b) { return a.box[edge] < b.box[edge]; });
}

void BoxTree::Rebuild(size_t node, Entry* entries, size_t count) {
  Node summary;
  if (count == kLeafBoxes) {
    for (size_t i = 0; i < count; ++i) {
      summary.Include({{entries[i].box, entries[i].box}, entries[i].rank});
    }
  } else {
    SplitAtMedian(entries, count);
    SplitAtMedian(entries, count / 2);
    SplitAtMedian(entries + count / 2, count / 2);
    for (size_t i = 0; i < kChildren; ++i) {
      const size_t child = node * kChildren + 1 + i;
      Rebuild(child, entries + i * (count / kChildren), count / kChildren);
      summary.Include(nodes_[child]);
    }
  }
  nodes_[node] = summary;
}

}  // namespace kernels::ops
