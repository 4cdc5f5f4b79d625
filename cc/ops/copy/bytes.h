// Copies a run of bytes whose length is known only at run time.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>

#include "cc/simd/vec.h"

namespace kernels::ops {

// Moves a fixed number of bytes through registers.
template <size_t kBytes>
ALWAYS_INLINE void Move(const uint8_t* from, uint8_t* to) {
  if constexpr (kBytes <= 8) {
    std::memcpy(to, from, kBytes);
  } else if constexpr (kBytes == 16) {
    simd::Vec<uint32_t> vector;
    std::memcpy(&vector, from, kBytes);
    simd::Store(reinterpret_cast<uint32_t*>(to), vector);
  } else {
    Move<kBytes / 2>(from, to);
    Move<kBytes / 2>(from + kBytes / 2, to + kBytes / 2);
  }
}

// memcpy leaves WebAssembly for the host, whose wider vectors repay that from about here.
constexpr size_t kHostCopyBytes = 512;

// Calls `body(copy)`, where `copy(from, to)` is specialised for runs of `bytes`, which is not 0.
// A run is covered by two chunks that may overlap, so it has no tail and takes no branch.
template <typename Body>
ALWAYS_INLINE void WithRunCopier(size_t bytes, const Body& body) {
  const auto both_ends = [&]<size_t kFirst, size_t kLast = kFirst> {
    body([last = bytes - kLast](const uint8_t* from, uint8_t* to) {
      Move<kFirst>(from, to);
      Move<kLast>(from + last, to + last);
    });
  };
  if (bytes == 4) return body([](const uint8_t* from, uint8_t* to) { Move<4>(from, to); });
  if (bytes == 8) return body([](const uint8_t* from, uint8_t* to) { Move<8>(from, to); });
  if (bytes == 16) return body([](const uint8_t* from, uint8_t* to) { Move<16>(from, to); });
  if (bytes == 1) return body([](const uint8_t* from, uint8_t* to) { Move<1>(from, to); });
  if (bytes < 4) return both_ends.template operator()<2>();
  if (bytes < 8) return both_ends.template operator()<4>();
  if (bytes < 16) return both_ends.template operator()<8>();
  if (bytes <= 32) return both_ends.template operator()<16>();
  if (bytes <= 48) return both_ends.template operator()<32, 16>();
  if (bytes <= 64) return both_ends.template operator()<32>();
  body([bytes](const uint8_t* from, uint8_t* to) {
    if (bytes >= kHostCopyBytes) {
      std::memcpy(to, from, bytes);
      return;
    }
    const size_t last = bytes - 32;
    for (size_t i = 0; i < last; i += 32) Move<32>(from + i, to + i);
    Move<32>(from + last, to + last);
  });
}

}  // namespace kernels::ops
