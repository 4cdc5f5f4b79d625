#include "cc/ops/elementwise/known_kernels.h"

#include "cc/ops/elementwise/binary.h"
#include "cc/ops/elementwise/cast.h"
#include "cc/ops/elementwise/unary.h"

namespace kernels::ops::known {

constexpr RowKernel kAdd = MakeRow<ops::kAdd, kCheap, float, float>("Add");
constexpr RowKernel kSub = MakeRow<ops::kSub, kCheap, float, float>("Sub");
constexpr RowKernel kMultiply = MakeRow<ops::kMultiply, kCheap, float, float>("Multiply");
constexpr RowKernel kRealDiv = MakeRow<ops::kRealDiv, kCheap, float, float>("RealDiv");
constexpr RowKernel kGain = MakeRow<ops::kGain, kPolynomial, float, float, float>("Gain");
constexpr RowKernel kNormalize =
    MakeRow<ops::kNormalize, kCheap, float, float, float, float>("Normalize");
constexpr RowKernel kMaximum = MakeRow<ops::kMaximum, kCheap, float, float>("Maximum");
constexpr RowKernel kMinimum = MakeRow<ops::kMinimum, kCheap, float, float>("Minimum");
constexpr RowKernel kFromInt32 = MakeRow<kToFloat32, 2 * kCheap, int32_t>("Cast");
constexpr RowKernel kRelu = MakeRow<ops::kRelu, kCheap, float>("Relu");
constexpr RowKernel kRelu6 = MakeRow<ops::kRelu6, kCheap, float>("Relu6");
constexpr RowKernel kClip = MakeRow<ops::kClip, kCheap, float, float, float>("ClipByValue");
constexpr RowKernel kPrelu = MakeRow<ops::kPrelu, kCheap, float, float>("Prelu");
constexpr RowKernel kSigmoid = MakeRow<simd::Sigmoid, kPolynomial, float>("Sigmoid");
constexpr RowKernel kElu = MakeRow<simd::Elu, kPolynomial, float>("Elu");
constexpr RowKernel kNeg = MakeRow<ops::kNeg, kCheap, float>("Neg");
constexpr RowKernel kSquare = MakeRow<ops::kSquare, kCheap, float>("Square");
constexpr RowKernel kSquaredDifference =
    MakeRow<ops::kSquaredDifference, kCheap, float, float>("SquaredDifference");
constexpr RowKernel kPow = MakeRow<ops::kPow, kCostly, float, float>("Pow");
constexpr RowKernel kSqrt = MakeRow<simd::Sqrt, kCheap, float>("Sqrt");
constexpr RowKernel kRsqrt = MakeRow<ops::kRsqrt, kPolynomial, float>("Rsqrt");
constexpr RowKernel kIsNan = MakeRow<ops::kIsNan, kCheap, float>("IsNan");
constexpr RowKernel kSelect = MakeRow<ops::kSelect, kCheap, Bool, float, float>("Select");
constexpr RowKernel kReciprocal = MakeRow<ops::kReciprocal, kCheap, float>("Reciprocal");

}  // namespace kernels::ops::known
