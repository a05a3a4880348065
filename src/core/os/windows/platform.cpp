#include "core/os/platform.hpp"

namespace tapibench::os {

const Platform& platform() {
  static const Platform& facts = *new Platform{// The tap asks while the process exits.
                                               ".dll",
                                               ".exe",
                                               "NUL",
                                               ';',
                                               "PATH",
                                               nullptr,
                                               true,
                                               false,
                                               false,
                                               false,
                                               {"OpenCL.dll"},
                                               "install your GPU vendor's driver, which brings one",
                                               "install the GPU vendor's own driver",
                                               "Intel's CPU runtime for OpenCL"};
  return facts;
}

}  // namespace tapibench::os
