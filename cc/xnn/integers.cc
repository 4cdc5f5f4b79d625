#include "cc/xnn/integers.h"

#include <xnnpack/hardware-config.h>
#include <xnnpack/pack.h>

namespace kernels::xnn {

ByteDot ProbeByteDot() {
#ifdef __wasm_relaxed_simd__
  const xnn_hardware_config& processor = *xnn_init_hardware_config();
  if (processor.use_wasm_usdot) return ByteDot::kUnsigned;
  if (processor.use_wasm_sdot) return ByteDot::kSigned;
#endif
  return ByteDot::kInexact;
}

void PackBytes(const ByteMatrix& matrix, size_t width, size_t step, void* panels) {
  // It packs each sum times the input's zero point, which is not known yet.
  constexpr xnn_qs8_packing_params kSigned{.input_zero_point = 1};
  constexpr xnn_qu8_packing_params kUnsigned{.input_zero_point = 1, .kernel_zero_point = 0};
  const auto& [data, is_signed, depth, columns, stride] = matrix;
  const auto pack = [&](auto by_rows, auto by_columns, const auto* bytes, const auto* parameters) {
    stride != 0 ? by_rows(1, columns, depth, width, step, 1, stride, bytes, nullptr, nullptr,
                          panels, 0, parameters)
                : by_columns(1, columns, depth, width, step, 1, bytes, nullptr, nullptr, panels, 0,
                             parameters);
  };
  is_signed ? pack(xnn_pack_qs8_gemm_gio_w, xnn_pack_qs8_gemm_goi_w,
                   reinterpret_cast<const int8_t*>(data), &kSigned)
            : pack(xnn_pack_qu8_gemm_gio_w, xnn_pack_qu8_gemm_goi_w, data, &kUnsigned);
}

}  // namespace kernels::xnn
