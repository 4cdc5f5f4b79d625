#include "cc/ops/copy/join.h"

#include <algorithm>
#include <cstring>

#include "cc/ops/copy/block.h"
#include "cc/ops/copy/strided_copy.h"
#include "cc/runtime/parallel.h"
#include "cc/runtime/small_buffer.h"

namespace kernels::ops {
namespace {

constexpr size_t kWord = 4;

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
    } else if (HasOnlyColumns()) {
      COUNT_PATH("join/columns");
      has_only_columns_ = true;
      staging_ = scratch().AddPerThread<std::byte>(ThreadsFor(rows, CostOfCopying(row_bytes_)),
                                                   kCopyTileBytes);
    } else {
      COUNT_PATH("join/bands");
    }
    return Status::kOk;
  }

  void Run(const Arguments& arguments) const override {
    if (!HasLongRows()) {
      return ParallelFor(
          rows_, CostOfCopying(row_bytes_), [&](size_t begin, size_t end, size_t thread) {
            const size_t band = kCopyTileBytes / row_bytes_;
            for (size_t row = begin; row < end; row += band) {
              const size_t rows = std::min(band, end - row);
              if (has_only_columns_) {
                CopyColumns(arguments, row, rows, staging_.In(arguments.scratch, thread));
              } else {
                CopyBand(arguments, row, rows);
              }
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

  // Whether each piece is one word wide, as in stacking on the last axis, and bands are tall.
  bool HasOnlyColumns() const {
    constexpr size_t kTallBand = 32;
    for (size_t i = 0; i <= pieces_; ++i) {
      if (starts_[i] != i * kWord) return false;
    }
    return std::min(rows_, kCopyTileBytes / row_bytes_) >= kTallBand;
  }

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

  // Word by word would be slow. The band of the whole is the transpose of the pieces' parts, once
  // those lie one after another in `staging`.
  void CopyColumns(const Arguments& arguments, size_t row, size_t rows, std::byte* staging) const {
    const size_t part_bytes = rows * kWord;
    if (joins_) {
      for (size_t i = 0; i < pieces_; ++i) {
        std::memcpy(staging + i * part_bytes, arguments.input<std::byte>(i) + row * kWord,
                    part_bytes);
      }
      CopyBlock({AddressesOf(staging, arguments.output<std::byte>() + row * row_bytes_),
                 kWord,
                 pieces_,
                 {part_bytes, kWord},
                 rows,
                 {kWord, row_bytes_}});
      return;
    }
    CopyBlock({AddressesOf(arguments.input<std::byte>() + row * row_bytes_, staging),
               kWord,
               rows,
               {row_bytes_, kWord},
               pieces_,
               {kWord, part_bytes}});
    for (size_t i = 0; i < pieces_; ++i) {
      std::memcpy(arguments.output<std::byte>(i) + row * kWord, staging + i * part_bytes,
                  part_bytes);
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
  bool has_only_columns_ = false;
  ScratchArray<std::byte> staging_;
};

}  // namespace

OperatorPtr PreparePieces(Direction direction, DType dtype, size_t rows, size_t pieces,
                          FunctionRef<size_t(size_t)> width_of) {
  return Prepare<Pieces>(direction, dtype, rows, pieces, width_of);
}

}  // namespace kernels::ops
