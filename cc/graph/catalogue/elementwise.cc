#include <bit>

#include "cc/graph/catalogue/catalogue.h"
#include "cc/graph/formula.h"
#include "cc/ops/copy/strided_copy.h"
#include "cc/ops/elementwise/generate.h"
#include "cc/ops/elementwise/map.h"

namespace kernels::graph::op {
namespace {

Status CheckInterval(const Step& step, const int32_t* bits) {
  const auto [low, high] = kCheckRange.Of(step);
  for (size_t i = 0, count = step.input().count(); i < count; ++i) {
    const auto value = std::bit_cast<float>(bits[i]);
    REQUIRE(value >= low && value <= high, "x_id[{}] is not from low to high", i);
  }
  return Status::kOk;
}

}  // namespace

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

constexpr OpWith<uint64_t> kRandomUniform{{"RandomUniform", [](const Step& step, auto&) {
                                             return ops::PrepareRandomUniform(
                                                 kRandomUniform.Of(step), step.output().count());
                                           }}};

constexpr OpWith<Interval> kCheckRange{
    {"CheckRange", [](const Step& step, auto& none) { return kCopy.prepare(step, none); },
     CheckInterval, 0}};

constexpr Op kZeros{"Zeros", [](const Step& step, auto&) {
                      return ops::PrepareZeros(step.output().dtype, step.output().count());
                    }};

}  // namespace kernels::graph::op
