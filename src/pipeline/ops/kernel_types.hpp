#pragma once

#include "pipeline/ops/own_kernel.hpp"

namespace tapibench::ops {

/// What a number in a kernel stage's `args` can be passed as.
struct KernelType {
  const char* name;  ///< In OpenCL C.
  const char* cpp;   ///< The name of `make`.
  helpers::KernelValue (*make)(double);
  double low;
  double high;
  bool is_whole;
};

const std::vector<KernelType>& kernel_types();
/// Null if there is none of this name.
const KernelType* find_kernel_type(const std::string& name);

}  // namespace tapibench::ops
