#include "cc/graph/catalogue/catalogue.h"
#include "cc/graph/formula.h"
#include "cc/ops/fourier/fourier.h"
#include "cc/ops/normalize/local_response.h"
#include "cc/ops/normalize/softmax.h"
#include "cc/ops/reduce/scan.h"
#include "cc/ops/search/bisect.h"
#include "cc/ops/search/top_k.h"

namespace kernels::graph::op {
namespace {

size_t ExtentOf(const Step& step, size_t axis) { return step.input().shape[axis]; }

ops::Lines LinesOf(const Step& step) {
  return {ExtentOf(step, 0), ExtentOf(step, 1), ExtentOf(step, 2)};
}

ops::Searches SearchesOf(const Step& step) {
  return {step.input().shape[0], step.input().shape[1], step.output().shape[1]};
}

ops::LocalResponse LocalResponseOf(const Step& step) {
  const auto [radius, bias, alpha, beta] = kLocalResponse.Of(step);
  return {ExtentOf(step, 0), ExtentOf(step, 1), static_cast<size_t>(radius), bias, alpha, beta};
}

ops::OperatorPtr PrepareReduceMap(const Step& step, const Weights& /*none*/) {
  const Operand terms{.shape = Shape(step.list)};
  Step map = step;
  map.outputs = {&terms, 1};
  return ops::PrepareReduceMap(kReduceMap.Of(step), ExpressionOf(map), terms.shape,
                               step.output().shape);
}

}  // namespace

constexpr OpWith<ops::Reduction> kReduceMap{{"ReduceMap", PrepareReduceMap}};

constexpr OpWith<ops::Reduction> kReduce{{"Reduce", [](const Step& step, auto&) {
                                            return ops::PrepareReduce(
                                                kReduce.Of(step), step.input().dtype,
                                                step.input().shape, step.output().shape);
                                          }}};

constexpr OpWith<ops::Extreme> kArgExtreme{
    {"ArgExtreme", [](const Step& step, auto&) {
       return ops::PrepareArgExtreme(kArgExtreme.Of(step), step.input().dtype, LinesOf(step));
     }}};

constexpr OpWith<Scan> kScan{
    {"Scan", [](const Step& step, auto&) {
       const auto [multiplies, exclusive, reverse] = kScan.Of(step);
       return ops::PrepareScan({LinesOf(step), multiplies, exclusive, reverse}, step.input().dtype);
     }}};

constexpr Op kSoftmax{"Softmax", [](const Step& step, auto&) {
                        return ops::PrepareSoftmax(ExtentOf(step, 0), ExtentOf(step, 1));
                      }};

constexpr Op kTopK{"TopK", [](const Step& step, auto&) {
                     return ops::PrepareTopK(step.input().dtype, ExtentOf(step, 0),
                                             ExtentOf(step, 1), step.output().shape[1]);
                   }};

constexpr OpWith<bool> kFourier{{"Fourier", [](const Step& step, auto&) {
                                   return ops::PrepareFourier(ExtentOf(step, 0), ExtentOf(step, 1),
                                                              kFourier.Of(step));
                                 }}};

constexpr OpWith<bool> kSearchSorted{{"SearchSorted", [](const Step& step, auto&) {
                                        return ops::PrepareSearchSorted(SearchesOf(step),
                                                                        step.input().dtype,
                                                                        kSearchSorted.Of(step));
                                      }}};

constexpr OpWith<bool> kPickClasses{{"PickClasses", [](const Step& step, auto&) {
                                       return ops::PreparePickClasses(SearchesOf(step),
                                                                      kPickClasses.Of(step));
                                     }}};

constexpr OpWith<LocalResponse> kLocalResponse{
    {"LocalResponse",
     [](const Step& step, auto&) { return ops::PrepareLocalResponse(LocalResponseOf(step)); }}};

constexpr OpWith<LocalResponse> kLocalResponseGradient{
    {"LocalResponseGradient", [](const Step& step, auto&) {
       return ops::PrepareLocalResponseGradient(LocalResponseOf(step));
     }}};

}  // namespace kernels::graph::op
