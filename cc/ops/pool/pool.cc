#include "cc/ops/pool/pool.h"

#include <array>
#include <cstddef>

#include "cc/ops/pool/passes.h"
#include "cc/ops/pool/reducers.h"
#include "cc/ops/reduce/reduce.h"

namespace kernels::ops {
namespace {

template <typename Reducer>
OperatorPtr PreparePool(const Pooling& pooling, Reducer reducer) {
  using T = Reducer::In;
  ScratchLayout layout;
  const pool::Passes passes(pooling, {}, layout);
  return MakeOperator(layout, [=](const Arguments& arguments) {
    const T* from = arguments.input<T>();
    for (int32_t pass = 0; pass < passes.count(); ++pass) {
      const bool is_last = pass + 1 == passes.count();
      T* to = is_last ? arguments.output<T>() : passes.After<T>(pass, arguments.scratch);
      pool::Pool(passes[pass], reducer, from, to, arguments.scratch);
      from = to;
    }
  });
}

}  // namespace

OperatorPtr PrepareMaxPool(const Pooling& pooling, DType dtype) {
  DCHECK(dtype == DType::kFloat32 || dtype == DType::kInt32);
  return dtype == DType::kFloat32 ? PreparePool(pooling, pool::Maximum<float>{})
                                  : PreparePool(pooling, pool::Maximum<int32_t>{});
}

OperatorPtr PrepareAveragePool(const Pooling& pooling, float empty) {
  const bool covers_all = pooling.window.EveryAxis([](const WindowAxis& axis) {
    return axis.out == 1 && axis.in > 0 && axis.Taps(0).size() == axis.in;
  });
  if (!covers_all) return PreparePool(pooling, pool::Mean{empty});
  // For accuracy, not speed: a walk would add up the whole image in one chain.
  COUNT_PATH("pool/global");
  const auto pixels = static_cast<int32_t>(pooling.window.in_pixels());
  const std::array<int32_t, 3> x_shape{pooling.batch, pixels, pooling.channels};
  const std::array<int32_t, 3> out_shape{pooling.batch, 1, pooling.channels};
  return PrepareReduce(Reduction::kMean, DType::kFloat32, Shape(x_shape), Shape(out_shape));
}

}  // namespace kernels::ops
