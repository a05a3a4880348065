#pragma once

// What compilers spell differently.

#ifdef _MSC_VER
#include <intrin.h>
#endif

namespace tapibench::os {

/// Keeps the compiler from merging the work that made `value` with the work that uses it.
template <class Integer>
inline void hide_from_optimiser([[maybe_unused]] Integer& value) {
#ifdef _MSC_VER
  _ReadWriteBarrier();
#else
  asm volatile("" : "+r"(value));
#endif
}

}  // namespace tapibench::os

/// Marks what a shared library offers.
#ifdef _WIN32
#define TAPIBENCH_EXPORT __declspec(dllexport)
#else
#define TAPIBENCH_EXPORT __attribute__((visibility("default")))
#endif
