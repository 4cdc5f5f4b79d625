#include "cc/ops/copy/join.h"

#include <algorithm>

#include "cc/ops/copy/block.h"
#include "cc/ops/copy/strided_copy.h"
#include "cc/runtime/parallel.h"

namespace kernels::ops {
namespace {

// Calls `visit(data, first_column, width)` for each piece that has elements.
template <typename Visit>
void ForEachPiece(const Partition& partition, const Visit& visit) {
  size_t column = 0;
  for (size_t i = 0; i < partition.piece_count; ++i) {
    const Piece piece = partition.piece(i);
    const size_t width = piece.count / partition.rows;
    if (width > 0) visit(piece.data, column, width);
    column += width;
  }
}

// Takes all the pieces through a few rows at a time, so that the whole passes the cache only once.
void CopyInBands(const Partition& partition, bool joins, size_t row_bytes) {
  const size_t element_bytes = SizeOf(partition.dtype);
  const size_t band_rows = kCopyTileBytes / row_bytes;
  ParallelFor(partition.rows, CostOfCopying(row_bytes), [&](size_t begin, size_t end, size_t) {
    for (size_t row = begin; row < end; row += band_rows) {
      ForEachPiece(partition, [&](void* data, size_t column, size_t width) {
        const size_t piece_bytes = width * element_bytes;
        void* place = static_cast<uint8_t*>(partition.whole.data) + column * element_bytes;
        const Cursor start = joins ? CursorAt(data, place) : CursorAt(place, data);
        const Cursor step = joins ? Cursor{piece_bytes, row_bytes} : Cursor{row_bytes, piece_bytes};
        CopyBlock({start + step * row, piece_bytes, std::min(band_rows, end - row), step});
      });
    }
  });
}

void CopyOneByOne(const Partition& partition, bool joins, int32_t whole_width) {
  ForEachPiece(partition, [&](void* data, size_t column, size_t width) {
    void* place = static_cast<uint8_t*>(partition.whole.data) + column * SizeOf(partition.dtype);
    const auto piece_width = static_cast<int32_t>(width);
    StridedCopy copy(partition.dtype, joins ? data : place, joins ? place : data);
    copy.AddOuterAxis(piece_width, 1, 1);
    copy.AddOuterAxis(static_cast<int32_t>(partition.rows), joins ? piece_width : whole_width,
                      joins ? whole_width : piece_width);
    copy.Run();
  });
}

}  // namespace

void CopyPieces(const Partition& partition, Direction direction) {
  if (partition.whole.count == 0) return;
  const bool joins = direction == Direction::kJoin;
  const size_t width = partition.whole.count / partition.rows;
  const size_t row_bytes = width * SizeOf(partition.dtype);
  if (row_bytes <= kCopyTileBytes) return CopyInBands(partition, joins, row_bytes);
  CopyOneByOne(partition, joins, static_cast<int32_t>(width));
}

}  // namespace kernels::ops
