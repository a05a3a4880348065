#include "harness/device/devices.hpp"

#include <algorithm>
#include <opencv2/core/ocl.hpp>

#include "core/base/files.hpp"
#include "core/os/library.hpp"
#include "harness/device/cuda.hpp"
#include "harness/device/host.hpp"
#include "harness/device/opencl.hpp"
#include "runtime/backend.hpp"

namespace tapibench::device {

namespace {

bool is_bound_to_cuda() { return runtime::chosen_backend() != nullptr && runtime::backend().is_cuda(); }

}  // namespace

Survey survey(const std::string& runtime, bool with_cuda) {
  Survey found = opencl::survey(runtime);
  const Survey of_cuda = with_cuda ? cuda::survey() : Survey{};
  for (const Info& device : of_cuda.devices) {
    found.devices.push_back(device);
    found.devices.back().index = static_cast<int>(found.devices.size()) - 1;
  }
  if (!found.devices.empty()) found.problem.reset();
  if (with_cuda && of_cuda.devices.empty()) found.cuda_problem = of_cuda.problem;
  // Where NVIDIA's driver is installed but fails, that is what to mend.
  if (found.problem && with_cuda && cuda::is_installed()) found.problem = of_cuda.problem;
  return found;
}

Loaded describe_loaded(const Survey& found) {
  Loaded loaded{describe_opencv(), real_path(os::library_at(&cv::getBuildInformation()))};
  for (const Info& device : found.devices)
    loaded.driver_libraries.push_back(real_path(os::library_at(
        device.is_cuda() ? cuda::address_in_driver() : opencl::address_in_driver(device.index))));
  for (const std::string& library : os::loaded_libraries()) {
    if (const std::string path = real_path(library); !path.empty()) loaded.libraries.push_back(path);
  }
  std::sort(loaded.libraries.begin(), loaded.libraries.end());
  return loaded;
}

void keep_closed() { cv::ocl::setUseOpenCL(false); }

void bind(int index, const std::string& name, std::optional<int> cuda_index) {
  if (cuda_index) return cuda::bind(*cuda_index, name);
  opencl::bind(index, name);
}

Info describe_bound() { return is_bound_to_cuda() ? cuda::describe_bound() : opencl::describe_bound(); }

// CUDA's events have one clock, which is NVIDIA's own.
bool has_true_clock() { return is_bound_to_cuda() || opencl::has_true_clock(); }

bool is_lost() { return is_bound_to_cuda() && cuda::is_lost(); }

}  // namespace tapibench::device
