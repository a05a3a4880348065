#include "core/os/platform.hpp"

namespace tapibench::os {

const Platform& platform() {
  static const Platform& facts =
      *new Platform{// The tap asks while the process exits.
                    ".so",
                    "",
                    "/dev/null",
                    ':',
                    "LD_LIBRARY_PATH",
                    "LD_PRELOAD",
                    false,
                    true,
                    true,
                    true,
                    {"libOpenCL.so", "libOpenCL.so.1"},
                    "install ocl-icd-libopencl1",
                    "install the GPU vendor's OpenCL driver, which registers in /etc/OpenCL/vendors, "
                    "and check your access to the GPU's /dev node",
                    "pocl-opencl-icd"};
  return facts;
}

}  // namespace tapibench::os
