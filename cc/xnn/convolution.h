// XNNPACK's convolution of float32 images. Channels are last and no tensor is empty.
#pragma once

#include <cstddef>
#include <cstdint>

#include "cc/base/status.h"
#include "cc/base/window.h"
#include "cc/runtime/memory.h"

struct xnn_operator;

namespace kernels::xnn {

// Whether the window is dense and padded by less than its size, and XNNPACK, which works the size
// of the output out from the padding, arrives at `axis.out`.
bool Expresses(const WindowAxis& axis);

int32_t PadAfter(const WindowAxis& axis);

// The size of the indirection buffer that a run fills.
int64_t WorkspaceBytes(const Window& window);

class Convolution : public HeapObject {
 public:
  Convolution() = default;
  Convolution(const Convolution&) = delete;
  ~Convolution();

  // Packs `filter`, which is [out_channels, rows, columns, in_channels].
  Status Create(const Window& window, size_t in_channels, size_t out_channels, const float* filter);

  // Runs on the calling thread, and allocates nothing. The images may be of any size that gives
  // the same padding.
  void Run(size_t batch, const Window& window, const float* x, float* out, void* workspace);

 private:
  xnn_operator* handle_ = nullptr;
};

}  // namespace kernels::xnn
