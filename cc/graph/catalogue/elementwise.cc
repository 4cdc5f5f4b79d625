#include "cc/graph/catalogue/catalogue.h"
#include "cc/graph/formula.h"
#include "cc/ops/copy/strided_copy.h"
#include "cc/ops/elementwise/generate.h"
#include "cc/ops/elementwise/map.h"

namespace kernels::graph::op {

constexpr Op kMap{"Map",
                  [](const Step& step, auto&) { return ops::PrepareMap(ExpressionOf(step)); }};

constexpr OpWith<double> kFill{{"Fill", [](const Step& step, auto&) {
                                  return ops::PrepareFill(kFill.Of(step), step.output().dtype,
                                                          step.output().count());
                                }}};

constexpr OpWith<Progression> kRange{{"Range", [](const Step& step, auto&) {
                                        const auto [start, stride] = kRange.Of(step);
                                        return ops::PrepareRange(start, stride, step.output().dtype,
                                                                 step.output().count());
                                      }}};

constexpr OpWith<Interval> kLinSpace{{"LinSpace", [](const Step& step, auto&) {
                                        const auto [start, stop] = kLinSpace.Of(step);
                                        return ops::PrepareLinSpace(start, stop,
                                                                    step.output().count());
                                      }}};

constexpr Op kZeros{"Zeros", [](const Step& step, auto&) {
                      return ops::PrepareZeros(step.output().dtype, step.output().count());
                    }};

}  // namespace kernels::graph::op
