#pragma once

#include "compiler/codegen/render.hpp"
#include "runtime/opencv_device.hpp"

namespace tapibench::lanes {

/// For the bound device. The source is written as those of the compiler's library are.
inline runtime::OpenCvKernel hand_written_kernel(const std::string& name, const std::string& source,
                                                 int group_size) {
  compiler::Traits traits;
  traits.is_cuda = runtime::backend().is_cuda();
  return {name, compiler::library_prelude(traits) + source, group_size};
}

}  // namespace tapibench::lanes
