#include "cc/api/fourier.h"

#include "cc/api/support/execute.h"

namespace kernels::api {
namespace {

Status Transform(Input x, Output out, Size rows, Size length, bool inverse) {
  REQUIRE_TENSOR(x, DType::kComplex64, rows, length);
  REQUIRE_TENSOR(out, DType::kComplex64, rows, length);
  if (out.count() == 0) return Status::kOk;
  return Execute(op::kFourier(inverse), {x.As({rows, length})}, {out.As({rows, length})});
}

}  // namespace

Status FFT(Input x, Output out, Size rows, Size length) {
  return Transform(x, out, rows, length, /*inverse=*/false);
}

Status IFFT(Input x, Output out, Size rows, Size length) {
  return Transform(x, out, rows, length, /*inverse=*/true);
}

}  // namespace kernels::api
