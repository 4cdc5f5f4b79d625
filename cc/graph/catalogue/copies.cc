#include <cstring>

#include "cc/graph/catalogue/catalogue.h"
#include "cc/ops/copy/join.h"
#include "cc/ops/copy/pad.h"
#include "cc/ops/copy/slice.h"
#include "cc/ops/copy/transpose.h"

namespace kernels::graph::op {
namespace {

ops::Padding PaddingOf(const Step& step) {
  return {step.input().shape, step.list, step.output().shape};
}

ops::OperatorPtr PreparePieces(ops::Direction direction, Operands pieces) {
  return ops::PreparePieces(direction, pieces[0].dtype, pieces[0].shape[0], pieces.size(),
                            [&](size_t i) { return pieces[i].shape[1]; });
}

}  // namespace

constexpr Op kCopy{"Copy", [](const Step& step, auto&) {
                     const size_t bytes = step.output().count() * SizeOf(step.output().dtype);
                     return ops::MakeOperator([bytes](const ops::Arguments& arguments) {
                       std::memcpy(arguments.output<void>(), arguments.input<void>(), bytes);
                     });
                   }};

constexpr Op kTranspose{"Transpose", [](const Step& step, auto&) {
                          return ops::PrepareTranspose(step.input().dtype, step.input().shape,
                                                       step.list);
                        }};

constexpr Op kSlice{"Slice", [](const Step& step, auto&) {
                      return ops::PrepareSlice(
                          step.input().dtype, step.input().shape,
                          [&](int32_t axis) { return ops::AxisSlice::At(step.list, axis); });
                    }};

constexpr OpWith<ElementBits> kPad{{"Pad", [](const Step& step, auto&) {
                                      const ElementBits constant = kPad.Of(step);
                                      return ops::PreparePadWithConstant(
                                          step.input().dtype, PaddingOf(step), &constant);
                                    }}};

constexpr OpWith<bool> kMirrorPad{{"MirrorPad", [](const Step& step, auto&) {
                                     return ops::PreparePadWithMirror(
                                         step.input().dtype, PaddingOf(step), kMirrorPad.Of(step));
                                   }}};

constexpr Op kJoin{"Join", [](const Step& step, auto&) {
                     return PreparePieces(ops::Direction::kJoin, step.inputs);
                   }};

constexpr Op kSplit{"Split", [](const Step& step, auto&) {
                      return PreparePieces(ops::Direction::kSplit, step.outputs);
                    }};

constexpr OpWith<Blocks> kDepthToSpace{
    {"DepthToSpace", [](const Step& step, auto&) {
       const auto [block, layout] = kDepthToSpace.Of(step);
       const Shape in = step.input().shape;
       const bool channels_last = layout == Layout::kNhwc;
       const Ints size = in.subspan(channels_last ? 1 : 2, 2);
       const int32_t depth = step.output().shape[channels_last ? 3 : 1];
       return ops::PrepareDepthToSpace(step.input().dtype,
                                       {in[0], size[0], size[1], depth, block, layout});
     }}};

}  // namespace kernels::graph::op
