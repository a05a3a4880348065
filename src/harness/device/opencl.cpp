#include "harness/device/opencl.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <opencv2/core/ocl.hpp>
#include <stdexcept>

#include "core/os/library.hpp"
#include "core/os/platform.hpp"
#include "harness/device/host.hpp"
#include "runtime/opencl_backend.hpp"

namespace tapibench::device::opencl {
namespace {

struct Found {
  cv::ocl::Device device;
  std::string platform;
};

std::vector<Found> find_devices() {
  std::vector<Found> found;
  if (!cv::ocl::haveOpenCL()) return found;
  std::vector<cv::ocl::PlatformInfo> platforms;
  cv::ocl::getPlatfomsInfo(platforms);
  for (const cv::ocl::PlatformInfo& platform : platforms) {
    for (int i = 0; i < platform.deviceNumber(); ++i) {
      found.push_back({{}, platform.name()});
      platform.getDevice(found.back().device, i);
    }
  }
  return found;
}

/// OpenCV has no query for a vendor's own properties.
std::optional<int> registers_of_group(const cv::ocl::Device& device) {
  constexpr uint32_t kRegistersPerBlockNv = 0x4002;
  using GetDeviceInfo = int32_t (*)(void*, uint32_t, size_t, void*, size_t*);
  if (!device.isExtensionSupported("cl_nv_device_attribute_query")) return std::nullopt;
  // NVIDIA's driver is always behind the loader, whose table of functions a handle starts with.
  constexpr size_t kPlaceOfGetDeviceInfo = 3;
  const GetDeviceInfo get_info = (*static_cast<GetDeviceInfo**>(device.ptr()))[kPlaceOfGetDeviceInfo];
  int32_t registers = 0;
  const bool says = get_info(device.ptr(), kRegistersPerBlockNv, sizeof registers, &registers, nullptr) == 0;
  return says ? std::optional(registers) : std::nullopt;
}

Info describe(const Found& found, int index) {
  const cv::ocl::Device& device = found.device;
  Info info;
  info.index = index;
  info.name = trim(device.name());
  // A simulator such as Oclgrind claims every type, so the CPU bit wins.
  info.type = (device.type() & cv::ocl::Device::TYPE_CPU) != 0   ? Type::kCpu
              : (device.type() & cv::ocl::Device::TYPE_GPU) != 0 ? Type::kGpu
                                                                 : Type::kAccelerator;
  info.vendor = device.vendorName();
  info.driver = device.driverVersion();
  info.version = trim(device.version());
  info.platform = found.platform;
  info.compute_units = device.maxComputeUnits();
  info.clock_mhz = device.maxClockFrequency();
  info.memory_bytes = device.globalMemSize();
  info.max_allocation_bytes = device.maxMemAllocSize();
  info.local_memory_bytes = device.localMemSize();
  info.max_work_group_size = device.maxWorkGroupSize();
  info.unified_memory = device.hostUnifiedMemory();
  info.double_precision = device.doubleFPConfig() > 0;
  info.fused_multiply_add = (device.singleFPConfig() & cv::ocl::Device::FP_FMA) != 0;
  info.dedicated_local_memory = device.localMemType() == cv::ocl::Device::LOCAL_IS_LOCAL;
  info.vector_bytes = device.nativeVectorWidthFloat() * static_cast<int>(sizeof(float));
  info.group_registers = registers_of_group(device);
  if (!device.available()) {
    info.problem =
        "its driver reports it unavailable; check that nothing holds it exclusively, and your access to it";
  } else if (!device.compilerAvailable()) {
    info.problem = "its driver has no kernel compiler, which OpenCV needs; install the vendor's full runtime";
  }
  return info;
}

std::string why_none(const std::string& runtime) {
  if (!describe_opencv().opencl) {
    return "this OpenCV was built without OpenCL; build tapibench against one configured with "
           "-DWITH_OPENCL=ON, such as Debian's";
  }
  if (runtime == "disabled") return "OPENCV_OPENCL_RUNTIME=disabled turns OpenCL off; unset it";
  const os::Platform& system = os::platform();
  const auto loads = [](const char* name) { return os::Library::try_to_load(name).has_value(); };
  if (!runtime.empty()) {
    try {
      if (os::Library(runtime, true).find<void*>("clEnqueueReadBufferRect") == nullptr)
        return "OPENCV_OPENCL_RUNTIME names a library without OpenCL 1.1; correct or unset it";
    } catch (const std::runtime_error& error) {
      return fmt::format("OPENCV_OPENCL_RUNTIME cannot be loaded ({}); correct or unset it", error.what());
    }
  } else if (std::none_of(system.opencl_loaders.begin(), system.opencl_loaders.end(), loads)) {
    return fmt::format(
        "there is no OpenCL loader ({}); {}, or point OPENCV_OPENCL_RUNTIME at the vendor's library",
        system.opencl_loaders.back(), system.how_to_get_loader);
  }
  return fmt::format("the OpenCL loader finds no driver with a device; {}, or install {} for a CPU device",
                     system.how_to_get_gpu_driver, system.cpu_driver);
}

}  // namespace

Survey survey(const std::string& runtime) {
  Survey result;
  try {
    for (const Found& found : find_devices())
      result.devices.push_back(describe(found, static_cast<int>(result.devices.size())));
    if (result.devices.empty()) result.problem = why_none(runtime);
  } catch (const cv::Exception& error) {
    result.problem =
        "the OpenCL driver refused to list its devices (" + error.err + "); check it with clinfo";
  }
  return result;
}

// A driver's handles start with the address of its table of functions, as the loader requires.
const void* address_in_driver(int index) {
  return *static_cast<void**>(find_devices().at(index).device.ptr());
}

Info describe_bound() { return describe({cv::ocl::Device::getDefault(), ""}, 0); }

void bind(int index, const std::string& name) {
  const std::vector<Found> found = find_devices();
  if (static_cast<size_t>(index) >= found.size() || trim(found[index].device.name()) != name) {
    throw std::runtime_error("the device " + name + " is no longer there");
  }
  const cv::ocl::Context context = cv::ocl::Context::fromDevice(found[index].device);
  if (context.ptr() == nullptr) throw std::runtime_error("the driver cannot make a context on " + name);
  runtime::OpenClQueue(cv::ocl::OpenCLExecutionContext::create(context, context.device(0))).bind();
  if (!cv::ocl::useOpenCL()) throw std::runtime_error("OpenCV declines to use " + name);
}

}  // namespace tapibench::device::opencl
