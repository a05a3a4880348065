#include "result/machine.hpp"

namespace tapibench::device {

const Names& names_of(Type /*type*/) {
  static const Names names = {"gpu", "cpu", "accelerator"};
  return names;
}

const Names& names_of(Api /*api*/) {
  static const Names names = {"opencl", "cuda"};
  return names;
}

std::string Info::label() const {
  if (is_cuda()) return name + " (GPU, on CUDA)";
  return name + (type == Type::kGpu   ? " (GPU)"
                 : type == Type::kCpu ? " (OpenCL CPU device, not a GPU)"
                                      : " (accelerator)");
}

}  // namespace tapibench::device
