#include "tapibench/os/platform.hpp"

namespace tapibench::os {

const Platform& platform() {
  static const Platform& facts =
      *new Platform{// The tap asks while the process exits.
                    ".dll",
                    ".exe",
                    "NUL",
                    ';',
                    "PATH",
                    nullptr,
                    false,
                    false,
                    {"OpenCL.dll"},
                    "install your GPU vendor's driver, which brings one",
                    "install your GPU vendor's own driver, or Intel's CPU runtime for a CPU device"};
  return facts;
}

}  // namespace tapibench::os
