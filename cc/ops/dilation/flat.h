// Dilation by a filter that is constant in each channel. It separates into a maximum along the
// rows and one down the columns, which together take time in log(filter_w), not in the area.
#pragma once

#include "cc/ops/dilation/dilation.h"

namespace kernels::ops {

// Whether the filter is flat, and large enough for separating it to pay.
template <typename T>
bool PrefersFlatDilation(const Dilation<T>& dilation);

template <typename T>
Status DilateFlat(const Dilation<T>& dilation, T* out);

}  // namespace kernels::ops
