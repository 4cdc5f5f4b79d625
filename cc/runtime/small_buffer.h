#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "cc/base/sanitizer.h"
#include "cc/runtime/memory.h"

namespace kernels {

// A Buffer that needs no allocation for up to `kCapacity` elements. The sanitized build always
// allocates, so that it sees a step beyond the end.
template <typename T, size_t kCapacity>
class SmallBuffer {
 public:
  Status Allocate(int64_t count) {
    const bool fits = count <= (kSanitized ? 0 : int64_t{kCapacity});
    return fits ? Status::kOk : large_.Allocate(count);
  }

  T* data() { return large_.data() != nullptr ? large_.data() : small_.data(); }

 private:
  alignas(16) std::array<T, kCapacity> small_;
  Buffer<T> large_;
};

}  // namespace kernels
