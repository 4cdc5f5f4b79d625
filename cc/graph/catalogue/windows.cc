#include "cc/graph/catalogue/catalogue.h"
#include "cc/ops/dilation/dilation.h"
#include "cc/ops/dilation/morphology.h"

namespace kernels::graph::op {
namespace {

template <ops::OperatorPtr (*kPrepare)(const ops::Dilation&)>
ops::OperatorPtr PrepareWindow(const Step& step, const Weights& /*none*/) {
  const Operand& x = step.input();
  return kPrepare({x.dtype, x.shape.front(), x.shape.back(), kDilation.Of(step)});
}

}  // namespace

constexpr OpWith<Window> kDilation{{"Dilation", PrepareWindow<ops::PrepareDilation>}};

constexpr OpWith<Window> kErosion{{"Erosion", PrepareWindow<ops::PrepareErosion>}};

constexpr OpWith<Window> kDilationInputGradient{
    {"DilationInputGradient", PrepareWindow<ops::PrepareDilationInputGradient>}};

constexpr OpWith<Window> kDilationFilterGradient{
    {"DilationFilterGradient", PrepareWindow<ops::PrepareDilationFilterGradient>}};

constexpr OpWith<Morphology> kMorphology{
    {"Morphology", [](const Step& step, auto&) {
       const auto [operation, first_row] = kMorphology.Of(step);
       const Shape image = step.input().shape;
       const Shape element = step.input(1).shape;
       return ops::PrepareMorphology({.operation = operation,
                                      .height = image[0],
                                      .width = image[1],
                                      .channels = image[2],
                                      .element_height = element[0],
                                      .element_width = element[1],
                                      .rows = {first_row, first_row + step.output().shape[0]}});
     }}};

constexpr OpWith<Pooling> kMaxPool{{"MaxPool", [](const Step& step, auto&) {
                                      return ops::PrepareMaxPool(kMaxPool.Of(step).geometry,
                                                                 step.input().dtype);
                                    }}};

constexpr OpWith<Pooling> kMaxPoolWithPositions{
    {"MaxPoolWithPositions", [](const Step& step, auto&) {
       const Pooling pooling = kMaxPoolWithPositions.Of(step);
       return ops::PrepareMaxPoolWithPositions(pooling.geometry, step.input().dtype,
                                               pooling.positions_cross_batch != 0);
     }}};

constexpr OpWith<Pooling> kMaxPoolGradient{
    {"MaxPoolGradient", [](const Step& step, auto&) {
       const Pooling pooling = kMaxPoolGradient.Of(step);
       return ops::PrepareMaxPoolGradient(
           pooling.geometry, pooling.last_tie_wins != 0 ? ops::Tie::kLast : ops::Tie::kFirst);
     }}};

constexpr OpWith<Pooling> kAveragePool{{"AveragePool", [](const Step& step, auto&) {
                                          const Pooling pooling = kAveragePool.Of(step);
                                          return ops::PrepareAveragePool(pooling.geometry,
                                                                         pooling.mean_of_none);
                                        }}};

constexpr OpWith<Pooling> kAveragePoolGradient{{"AveragePoolGradient", [](const Step& step, auto&) {
                                                  return ops::PrepareAveragePoolGradient(
                                                      kAveragePoolGradient.Of(step).geometry);
                                                }}};

}  // namespace kernels::graph::op
