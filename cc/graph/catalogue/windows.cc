#include "cc/graph/catalogue/catalogue.h"
#include "cc/ops/dilation/dilation.h"

namespace kernels::graph::op {
namespace {

template <ops::OperatorPtr (*kPrepare)(const ops::Dilation&)>
ops::OperatorPtr PrepareMorphology(const Step& step, const Weights& /*none*/) {
  const Operand& x = step.input();
  return kPrepare({x.dtype, x.shape.front(), x.shape.back(), kDilation.Of(step)});
}

}  // namespace

constexpr OpWith<Window> kDilation{{"Dilation", PrepareMorphology<ops::PrepareDilation>}};

constexpr OpWith<Window> kErosion{{"Erosion", PrepareMorphology<ops::PrepareErosion>}};

constexpr OpWith<Window> kDilationInputGradient{
    {"DilationInputGradient", PrepareMorphology<ops::PrepareDilationInputGradient>}};

constexpr OpWith<Window> kDilationFilterGradient{
    {"DilationFilterGradient", PrepareMorphology<ops::PrepareDilationFilterGradient>}};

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
