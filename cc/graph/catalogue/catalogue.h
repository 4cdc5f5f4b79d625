// The table of ops. Each is a row: see op.h. A comment gives the shapes of the operands, where the
// row goes by them. Unless it says otherwise, no output is empty.
#pragma once

#include <cstdint>

#include "cc/base/morphology.h"
#include "cc/base/resampling.h"
#include "cc/base/scatter_reduction.h"
#include "cc/graph/op.h"
#include "cc/ops/conv/convolution.h"
#include "cc/ops/image/grid_sample.h"
#include "cc/ops/image/resample_axis.h"
#include "cc/ops/pool/pool.h"
#include "cc/ops/quantized/block_product.h"
#include "cc/ops/reduce/arg_extreme.h"
#include "cc/ops/reduce/reduce.h"

namespace kernels::graph::op {

// A bool that leaves no padding in a struct.
using Truth = int32_t;

// The bytes of one element of any dtype.
using ElementBits = uint64_t;

// In elementwise.cc.

// Computes its formula. Its output may be empty.
extern const Op kMap;

extern const OpWith<double> kFill;
struct Progression {
  double start;
  double step;
};
extern const OpWith<Progression> kRange;
struct Interval {
  double start;
  double stop;
};
// Of two values or more.
extern const OpWith<Interval> kLinSpace;
// The attribute and its one int32 pick the series of numbers.
extern const OpWith<uint64_t> kRandomUniform;
// Copies floats that lie within the interval.
extern const OpWith<Interval> kCheckRange;
// Whatever its inputs. Its output may be empty.
extern const Op kZeros;

// In products.cc. Any tensor may be empty.

struct Transposed {
  bool a;
  bool b;
};
// Matrices as they are stored, after batches that broadcast to the output's.
extern const OpWith<Transposed> kMatMul;
extern const OpWith<ops::Convolution> kConvolution, kConvolutionInputGradient,
    kConvolutionFilterGradient;
// With a group for each input channel.
extern const OpWith<ops::Convolution> kDepthwise, kDepthwiseInputGradient, kDepthwiseFilterGradient;

// In quantized.cc. Any tensor may be empty.

// Its parameters are the zero points of x and of the weights, which may be absent. The weights are
// [matrices, depth, columns] or, where the list is {1}, [matrices, columns, depth].
extern const OpWith<ops::Convolution> kIntegerProduct;
// Its parameters are the scales and the zero points, which may be absent.
extern const OpWith<ops::BlockProduct> kBlockProduct;

// In fusions.cc. Only passes make these.

// [rows, length], then an epsilon, a gain and an offset. Each of those three is a number or has one
// value, but that the last two may have one for each column.
extern const Op kLayerNorm;
struct AttentionForm {
  bool transposed_keys;
  bool transposed_values;
  bool zeroes_nan_weights;
};
// The operands of the formula, then queries, keys and values as kMatMul has them. The list is the
// shape of the scores, which are the formula's absent operand and, with no formula, its result.
extern const OpWith<AttentionForm> kAttention;

// In copies.cc.

// Its output may be empty.
extern const Op kCopy;
// The list is the permutation.
extern const Op kTranspose;
// The list has the fields of an ops::AxisSlice for each axis.
extern const Op kSlice;
// The list is the padding before each axis. The attribute is the constant, or whether the mirror
// image repeats the edge.
extern const OpWith<ElementBits> kPad;
extern const OpWith<bool> kMirrorPad;
// Matrices that have as many rows.
extern const Op kJoin, kSplit;
struct Blocks {
  int32_t size;
  Layout layout;
};
// Images, as they are stored.
extern const OpWith<Blocks> kDepthToSpace;

// In windows.cc. Images have their channels last.

extern const OpWith<Window> kDilation, kErosion, kDilationInputGradient, kDilationFilterGradient;
struct Morphology {
  MorphologyOperation operation;
  int32_t first_row;
};
// [height, width, channels] and the element's [height, width], to [rows, width, channels].
extern const OpWith<Morphology> kMorphology;
struct Pooling {
  ops::Pooling geometry;
  // What the op's Prepare function takes besides.
  float mean_of_none = 0;
  Truth positions_cross_batch = 0;
  Truth last_tie_wins = 0;
};
extern const OpWith<Pooling> kMaxPool, kMaxPoolWithPositions, kMaxPoolGradient, kAveragePool,
    kAveragePoolGradient;

// In images.cc. Images are [batch, height, width, channels].

struct Resizing {
  Interpolation method;
  Truth align_corners;
  Truth half_pixel_centers;
};
extern const OpWith<Resizing> kResize, kResizeGradient;
struct Sampling {
  Interpolation method;
  FillMode fill_mode;
  float fill_value;
};
// Images, boxes and their indices.
extern const OpWith<Sampling> kCropAndResize;
// Images, and transforms of [1 or batch, 8].
extern const OpWith<Sampling> kProject;
struct Rotation {
  double sine;
  double cosine;
  double center_x;
  double center_y;
};
// Images, and the pixel beyond their edges.
extern const OpWith<Rotation> kRotate;
// Of [outer, length, inner].
extern const OpWith<ops::AxisSampling> kResampleAxis;
// Images of any rank, and [batch, points, coordinates].
extern const OpWith<ops::GridSampling> kGridSample;
// Images, boxes and their indices.
extern const OpWith<ops::RoiSampling> kRoiAlign;
// [pixels, bytes] to [pixels, channels], and back. Either may be empty.
extern const Op kFromPixels;
struct ToPixels {
  bool normalized;
  uint8_t alpha;
};
extern const OpWith<ToPixels> kToPixels;

// In lines.cc.

// The output's shape broadcasts to the input's.
extern const OpWith<ops::Reduction> kReduce;
// The same of a formula's result, whose shape is the list. The inputs are the formula's operands.
extern const OpWith<ops::Reduction> kReduceMap;
// Of [outer, length, inner].
extern const OpWith<ops::Extreme> kArgExtreme;
struct Scan {
  bool multiplies;
  bool exclusive;
  bool reverse;
};
extern const OpWith<Scan> kScan;
// All others work on the rows of matrices.
extern const Op kSoftmax, kTopK;
// Whether it is the inverse.
extern const OpWith<bool> kFourier;
// Whether equal values count as below.
extern const OpWith<bool> kSearchSorted;
// Whether the weights are probabilities.
extern const OpWith<bool> kPickClasses;
struct LocalResponse {
  int32_t radius;
  float bias;
  float alpha;
  float beta;
};
extern const OpWith<LocalResponse> kLocalResponse, kLocalResponseGradient;

// In indexing.cc.

// [batch, outer, rows, width] by [batch, picks]. Its output may be empty.
extern const Op kGather;
// The list is the shape that rows of coordinates index into. Slices are [count, width].
extern const Op kGatherSlices, kSumSlices, kUpdateSlices, kSparseToDense;
extern const OpWith<ScatterReduction> kReduceSlices;
// [count, width] by [count], to [segments, width].
extern const Op kSegmentSum;
struct OneHot {
  ElementBits on;
  ElementBits off;
};
// To [count, depth].
extern const OpWith<OneHot> kOneHot;
extern const Op kDiag;
// [rows, columns] to [rows, bins], which may be empty. The attribute says whether they are binary.
extern const OpWith<bool> kBincount;
// The list is the old shape, and then the new. Its output may be empty.
extern const Op kReshapeCoordinates;

}  // namespace kernels::graph::op
