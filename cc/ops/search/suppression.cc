#include "cc/ops/search/suppression.h"

#include <algorithm>
#include <cmath>
#include <span>

#include "cc/ops/search/box_tree.h"
#include "cc/ops/search/sort.h"
#include "cc/simd/math.h"

namespace kernels::ops {
namespace {

// Up to this many selected boxes, searching them all costs less than sorting the candidates.
constexpr int32_t kFewBoxes = 256;

struct Candidate {
  double score;
  int32_t index;
  // How many of the selected boxes its score takes into account.
  int32_t compared;

  bool operator<(const Candidate& other) const {
    return score < other.score || (score == other.score && index > other.index);
  }
};

// One that is not finite becomes a point, which overlaps nothing.
Box BoxAt(const float* corners, size_t index) {
  const float* c = corners + 4 * index;
  if (!std::isfinite(double{c[0]} + c[1] + c[2] + c[3])) return {};
  return {std::min(c[0], c[2]), std::min(c[1], c[3]), std::max(c[0], c[2]), std::max(c[1], c[3])};
}

// For boxes that overlap, and have an area.
double IntersectionOverUnion(const Box& a, const Box& b) {
  const Box shared{std::max(a.top, b.top), std::max(a.left, b.left), std::min(a.bottom, b.bottom),
                   std::min(a.right, b.right)};
  return shared.area() / (a.area() + b.area() - shared.area());
}

// Moves each of 16 bits to twice its place.
uint32_t Spread(uint32_t bits) {
  bits = (bits | bits << 8) & 0x00FF'00FF;
  bits = (bits | bits << 4) & 0x0F0F'0F0F;
  bits = (bits | bits << 2) & 0x3333'3333;
  return (bits | bits << 1) & 0x5555'5555;
}

// Numbers the boxes along a Z-order curve through their corners, which keeps neighbours together.
Status NumberByPlace(const float* corners, size_t count, int32_t* numbers) {
  Buffer<SortEntry> entries;
  RETURN_IF_ERROR(entries.Allocate(2, count));
  Box all = BoxAt(corners, 0);
  for (size_t i = 1; i < count; ++i) {
    const Box box = BoxAt(corners, i);
    all = {std::min(all.top, box.top), std::min(all.left, box.left),
           std::max(all.bottom, box.bottom), std::max(all.right, box.right)};
  }
  const auto cell = [](double at, double low, double high) {
    return Spread(high > low ? static_cast<uint32_t>((at - low) / (high - low) * 0xFFFF) : 0);
  };
  for (size_t i = 0; i < count; ++i) {
    const Box box = BoxAt(corners, i);
    entries[i] =
        MakeEntry(cell(box.top, all.top, all.bottom) << 1 | cell(box.left, all.left, all.right), i);
  }
  SortByKey(entries.data(), entries.data() + count, count);
  for (size_t i = 0; i < count; ++i) numbers[IndexOf(entries[i])] = i;
  return Status::kOk;
}

// The boxes selected so far.
class Selected {
 public:
  Selected(const Suppression& suppression, Selection& selection)
      : suppression_(suppression), selection_(selection) {}

  Status Allocate(int32_t capacity) {
    const size_t slots = capacity > kFewBoxes ? suppression_.count : capacity;
    RETURN_IF_ERROR(selection_.indices.Allocate(capacity));
    RETURN_IF_ERROR(selection_.scores.Allocate(capacity));
    RETURN_IF_ERROR(tree_.Allocate(slots));
    RETURN_IF_ERROR(slots_.Allocate(slots));
    if (capacity <= kFewBoxes) return Status::kOk;
    RETURN_IF_ERROR(slot_of_box_.Allocate(slots));
    return NumberByPlace(suppression_.corners, slots, slot_of_box_.data());
  }

  void Add(const Candidate& candidate) {
    const int32_t rank = selection_.count++;
    selection_.indices[rank] = candidate.index;
    selection_.scores[rank] = static_cast<float>(candidate.score);
    const Box box = BoxAt(suppression_.corners, candidate.index);
    if (box.area() == 0) return;
    const size_t slot = slot_of_box_.data() != nullptr ? slot_of_box_[candidate.index] : rank;
    slots_[slot] = {box, rank};
    tree_.Insert(slot, box);
  }

  // Lowers the score for each box that is new to the candidate. Returns whether it is still one.
  MICRO_KERNEL bool Rescore(Candidate& candidate) const {
    const int32_t compared = std::exchange(candidate.compared, selection_.count);
    if (compared == selection_.count) return true;
    if (suppression_.iou_threshold <= 0) return false;
    const Box box = BoxAt(suppression_.corners, candidate.index);
    return box.area() == 0 || !tree_.AnyOverlapping(box, [&](size_t slot) {
      if (slots_[slot].rank < compared) return false;
      const double iou = IntersectionOverUnion(box, slots_[slot].box);
      if (suppression_.sigma > 0) {
        const auto exponent = static_cast<float>(-0.5 / suppression_.sigma * iou * iou);
        candidate.score *= simd::Exp(exponent)[0];
      }
      return iou >= suppression_.iou_threshold || !(candidate.score > suppression_.score_threshold);
    });
  }

 private:
  struct Slot {
    Box box;
    int32_t rank;
  };

  const Suppression& suppression_;
  Selection& selection_;
  BoxTree tree_;
  Buffer<Slot> slots_;
  Buffer<int32_t> slot_of_box_;
};

}  // namespace

Status SuppressNonMaxima(const Suppression& suppression, Selection& selection) {
  Buffer<Candidate> candidates;
  RETURN_IF_ERROR(candidates.Allocate(suppression.count));
  Candidate* const heap = candidates.data();
  Candidate* end = heap;
  for (int32_t i = 0; i < suppression.count; ++i) {
    if (suppression.scores[i] > suppression.score_threshold) *end++ = {suppression.scores[i], i, 0};
  }
  const int32_t capacity = std::min<int32_t>(suppression.max_selected, end - heap);
  Selected selected(suppression, selection);
  RETURN_IF_ERROR(selected.Allocate(capacity));

  std::make_heap(heap, end);
  while (selection.count < capacity && end != heap) {
    std::pop_heap(heap, end);
    Candidate& best = *--end;
    const double score = best.score;
    if (!selected.Rescore(best)) continue;
    if (best.score == score) {
      selected.Add(best);
    } else {
      std::push_heap(heap, ++end);
    }
  }
  return Status::kOk;
}

}  // namespace kernels::ops
