#include "cc/ops/search/suppression.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "cc/ops/search/box_tree.h"

namespace kernels::ops {
namespace {

struct Candidate {
  double score;
  int32_t index;
  // How many of the selected boxes its score takes into account.
  int32_t compared;

  bool operator<(const Candidate& other) const {
    return score < other.score || (score == other.score && index > other.index);
  }
};

// A box that is not finite becomes a point, which overlaps nothing.
Box BoxAt(const float* corners, size_t index) {
  const simd::Vec<float> given = simd::Load(corners + 4 * index);
  if (simd::AnyLane(given * 0 != 0)) return 0;
  const simd::Vec<float> opposite = simd::Shuffle<2, 3, 0, 1>(given, given);
  return simd::Shuffle<0, 1, 4, 5>(-simd::KeepLess(given, opposite),
                                   simd::KeepGreater(given, opposite));
}

// In float64, where no area of finite edges overflows or vanishes.
ALWAYS_INLINE double AreaOf(Box box) {
  return (double{box[0]} + box[2]) * (double{box[1]} + box[3]);
}

// For boxes that have an area.
ALWAYS_INLINE double IntersectionOverUnion(Box a, Box b) {
  const Box shared = simd::KeepLess(a, b);
  if (simd::AnyLane(SidesOf(shared) <= 0)) return 0;
  return AreaOf(shared) / (AreaOf(a) + AreaOf(b) - AreaOf(shared));
}

// What the boxes selected so far do to a candidate.
class Suppressor {
 public:
  explicit Suppressor(const Suppression& suppression)
      : soft_(suppression.sigma > 0),
        threshold_(suppression.iou_threshold),
        decay_(soft_ ? -0.5 / suppression.sigma : 0),
        // TensorFlow's weights are float32, in which that of a smaller overlap is 1.
        negligible_(soft_ ? std::sqrt(0x1p-25 / -decay_) : 1) {
    // Boxes overlap by no more than their sides do along either axis, which bounds how far an edge
    // can move. The margin covers the rounding of those bounds.
    constexpr double kMargin = 0x1p-20;
    const double least = std::max(0.0, std::min(negligible_, threshold_));
    inwards_ = static_cast<float>(1 - least + kMargin);
    outwards_ = static_cast<float>((1 + kMargin) / least - 1);
  }

  Status Allocate(size_t capacity) { return tree_.Allocate(capacity); }

  void Add(Box box, int32_t rank) {
    if (AreaOf(box) > 0) tree_.Append(box, rank);
  }

  // Whether no box from `first_rank` on drops `box`. If they are soft, they lower its `score`.
  MICRO_KERNEL bool Spares(Box box, int32_t first_rank, double& score) const {
    if (Drops(0)) return false;
    if (AreaOf(box) == 0) return true;
    const BoxRange near{box - SidesOf(box) * inwards_, box + SidesOf(box) * outwards_};
    double squares = 0;
    const bool dropped = tree_.Any(near, first_rank, [&](Box other) {
      const double iou = IntersectionOverUnion(box, other);
      if (iou > negligible_) squares += iou * iou;
      return Drops(iou);
    });
    if (!dropped && squares > 0) score *= std::exp(decay_ * squares);
    return !dropped;
  }

 private:
  // Hard suppression compares in float32, as TensorFlow does, so that an overlap of 7/10 does not
  // exceed the 0.7 of a converted model.
  bool Drops(double iou) const {
    return soft_ ? iou >= threshold_ : static_cast<float>(iou) > static_cast<float>(threshold_);
  }

  bool soft_;
  double threshold_;
  double decay_;
  double negligible_;
  // How far the edges of a box that matters can lie from the candidate's, in its sides.
  float inwards_;
  float outwards_;
  BoxTree tree_;
};

}  // namespace

Status SuppressNonMaxima(const Suppression& suppression, SelectedBoxes& selected) {
  const double score_threshold = suppression.score_threshold;
  Buffer<Candidate> candidates;
  RETURN_IF_ERROR(candidates.Allocate(suppression.count));
  Candidate* const heap = candidates.data();
  Candidate* end = heap;
  for (int32_t i = 0; i < suppression.count; ++i) {
    if (suppression.scores[i] > score_threshold) *end++ = {suppression.scores[i], i, 0};
  }
  const int32_t capacity = std::min<int32_t>(suppression.max_selected, end - heap);
  Suppressor suppressor(suppression);
  RETURN_IF_ERROR(suppressor.Allocate(capacity));
  RETURN_IF_ERROR(selected.indices.Allocate(capacity));
  RETURN_IF_ERROR(selected.scores.Allocate(capacity));

  // A score is brought up to date only when it comes to the top. If it changes, it goes back.
  std::make_heap(heap, end);
  while (selected.count < capacity && end != heap) {
    std::pop_heap(heap, end);
    Candidate& best = *--end;
    const double score = best.score;
    const Box box = BoxAt(suppression.corners, best.index);
    const int32_t compared = std::exchange(best.compared, selected.count);
    if (compared < selected.count && !suppressor.Spares(box, compared, best.score)) continue;
    if (best.score == score) {
      suppressor.Add(box, selected.count);
      selected.indices[selected.count] = best.index;
      selected.scores[selected.count++] = static_cast<float>(score);
    } else if (best.score > score_threshold) {
      std::push_heap(heap, ++end);
    }
  }
  return Status::kOk;
}

}  // namespace kernels::ops
