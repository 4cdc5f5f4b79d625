// Counts which of an op's paths the calls took, so that a test can show that it reached one. It
// costs an addition, so every build counts, and the tests see the choices of the binaries that
// ship.
#pragma once

#include <cstdint>

namespace kernels {

struct PathCounter {
  const char* name;
  int64_t count = 0;
  PathCounter* next = nullptr;
};

void Count(PathCounter& path);

// Returns a copy of a counter that is not zero, and resets it. The name is null when none is left.
PathCounter TakePathCounter();

}  // namespace kernels

// `name` is a literal such as "conv/winograd". Not for use inside a parallel loop.
#define COUNT_PATH(name)                         \
  do {                                           \
    static ::kernels::PathCounter counter{name}; \
    ::kernels::Count(counter);                   \
  } while (false)
