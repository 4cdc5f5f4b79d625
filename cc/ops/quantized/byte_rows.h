// The left operand of an integer product: for each output pixel, the bytes under its window, in the
// form that the tiles take. A block of rows is made at a time, and stays in cache.
#pragma once

#include <cstddef>
#include <cstdint>

#include "cc/ops/gemm/packing.h"
#include "cc/ops/operator.h"
#include "cc/ops/quantized/byte_tiles.h"
#include "cc/ops/window/convolution_geometry.h"

namespace kernels::ops::quantized {

class ByteRows {
 public:
  void Prepare(const Convolution& conv, const Tiles& tiles, size_t block_rows, int32_t threads,
               ScratchLayout& scratch);

  struct Request {
    size_t group;
    // They count through the whole batch.
    gemm::Interval pixels;
    // As x has it. The padding is made of it.
    uint8_t zero_point;
    bool wants_sums;
  };

  Left Get(const Arguments& arguments, size_t thread, const Request& request) const;

 private:
  void Gather(const void* images, const Request& request, uint8_t* to) const;

  Convolution conv_;
  Tiles tiles_;
  // A row's length, in whole steps.
  size_t stride_;
  // Whether x has the rows as they are wanted, but perhaps for their sign or width.
  bool lie_in_place_;
  ScratchArray<uint8_t> bytes_;
  ScratchArray<int16_t> shorts_;
  ScratchArray<int32_t> sums_;
};

}  // namespace kernels::ops::quantized
