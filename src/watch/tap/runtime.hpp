#pragma once

// How a library that stands in for the OpenCL runtime reaches the real one.
#include "core/os/compiler.hpp"

#define CL_USE_DEPRECATED_OPENCL_1_1_APIS
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <CL/cl_platform.h>
// It offers all that these declare.
#undef CL_API_ENTRY
#define CL_API_ENTRY TAPIBENCH_EXPORT
#include <CL/cl.h>
#include <CL/cl_gl.h>

#include <type_traits>

namespace tapibench::tap {

/// The environment variable that may name the real runtime. Each library that stands in defines its own.
const char* runtime_variable();

/// A function of the real runtime, or null.
void* find_real(const char* name);

/// What stands for a function that the runtime lacks, or when there is no runtime.
template <class Result, class... Arguments>
Result missing(Arguments... /*arguments*/) {
  if constexpr (std::is_same_v<Result, cl_int>) return CL_INVALID_PLATFORM;
  return Result();
}

template <class Result, class... Arguments>
auto real_or_missing(Result (* /*like*/)(Arguments...), const char* name) {
  auto* function = reinterpret_cast<Result (*)(Arguments...)>(find_real(name));
  return function != nullptr ? function : &missing<Result, Arguments...>;
}

}  // namespace tapibench::tap

/// The real runtime's function of this name. It is looked up once.
#define TAPIBENCH_REAL(name)                                                             \
  ([] {                                                                                  \
    static const auto function =                                                         \
        tapibench::tap::real_or_missing(static_cast<decltype(&(name))>(nullptr), #name); \
    return function;                                                                     \
  }())
