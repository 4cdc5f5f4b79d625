#include "cc/ops/copy/join.h"

#include <algorithm>

#include "cc/ops/copy/block.h"
#include "cc/ops/copy/strided_copy.h"
#include "cc/runtime/parallel.h"
#include "cc/runtime/small_buffer.h"

namespace kernels::ops {
namespace {

// Goes through the whole in order, so that it passes the cache only once.
class Pieces final : public Operator {
 public:
  Status Prepare(Direction direction, DType dtype, size_t rows, size_t pieces,
                 FunctionRef<size_t(size_t)> width_of) {
    RETURN_IF_ERROR(storage_.Allocate(pieces + 1));
    starts_ = storage_.data();
    starts_[0] = 0;
    for (size_t i = 0; i < pieces; ++i) starts_[i + 1] = starts_[i] + width_of(i) * SizeOf(dtype);
    joins_ = direction == Direction::kJoin;
    rows_ = rows;
    pieces_ = pieces;
    row_bytes_ = starts_[pieces];
    DCHECK(rows > 0 && row_bytes_ > 0);
    if (HasLongRows()) {
      COUNT_PATH("join/stretches");
    } else {
      COUNT_PATH("join/bands");
    }
    return Status::kOk;
  }

  void Run(const Arguments& arguments) const override {
    if (!HasLongRows()) {
      return ParallelFor(rows_, CostOfCopying(row_bytes_), [&](size_t begin, size_t end, size_t) {
        const size_t band = kCopyTileBytes / row_bytes_;
        for (size_t row = begin; row < end; row += band) {
          CopyBand(arguments, row, std::min(band, end - row));
        }
      });
    }
    const size_t bytes = rows_ * row_bytes_;
    const size_t tiles = DivideRoundingUp(bytes, kCopyTileBytes);
    ParallelFor(tiles, CostOfCopying(kCopyTileBytes), [&](size_t begin, size_t end, size_t) {
      CopyStretch(arguments, begin * kCopyTileBytes, end == tiles ? bytes : end * kCopyTileBytes);
    });
  }

 private:
  bool HasLongRows() const { return row_bytes_ > kCopyTileBytes; }

  FromTo Directed(uintptr_t in_piece, uintptr_t in_whole) const {
    return joins_ ? FromTo{in_piece, in_whole} : FromTo{in_whole, in_piece};
  }

  // Copies `bytes` of each of `rows` rows of a piece, from byte `first` of row `row` on.
  void CopyPart(const Arguments& arguments, size_t piece, size_t row, size_t rows, size_t first,
                size_t bytes) const {
    if (bytes == 0) return;
    const FromTo tensors = AddressesOf(arguments.input<void>(joins_ ? piece : 0),
                                       arguments.output<void>(joins_ ? 0 : piece));
    const FromTo step = Directed(starts_[piece + 1] - starts_[piece], row_bytes_);
    CopyBlock({tensors + step * row + Directed(first, starts_[piece] + first), bytes, rows, step});
  }

  void CopyBand(const Arguments& arguments, size_t row, size_t rows) const {
    for (size_t piece = 0; piece < pieces_; ++piece) {
      CopyPart(arguments, piece, row, rows, 0, starts_[piece + 1] - starts_[piece]);
    }
  }

  // Copies the bytes of the whole from `begin` up to `end`.
  void CopyStretch(const Arguments& arguments, size_t begin, size_t end) const {
    size_t row = begin / row_bytes_;
    size_t piece = std::upper_bound(starts_, starts_ + pieces_, begin % row_bytes_) - starts_ - 1;
    size_t first = begin % row_bytes_ - starts_[piece];
    for (; begin < end; first = 0) {
      const size_t bytes = std::min(starts_[piece + 1] - starts_[piece] - first, end - begin);
      CopyPart(arguments, piece, row, 1, first, bytes);
      begin += bytes;
      if (++piece < pieces_) continue;
      piece = 0;
      ++row;
    }
  }

  SmallBuffer<size_t, 16> storage_;
  // The byte of a row of the whole at which each piece starts, and then the row's end.
  size_t* starts_;
  size_t rows_;
  size_t pieces_;
  size_t row_bytes_;
  bool joins_;
};

}  // namespace

OperatorPtr PreparePieces(Direction direction, DType dtype, size_t rows, size_t pieces,
                          FunctionRef<size_t(size_t)> width_of) {
  return Prepare<Pieces>(direction, dtype, rows, pieces, width_of);
}

}  // namespace kernels::ops
