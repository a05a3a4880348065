#include "harness/device/cuda.hpp"

#include <fmt/format.h>

#include "runtime/cuda_backend.hpp"

namespace tapibench::device::cuda {

namespace {

namespace api = runtime::cuda;
using api::Attribute;

int count_devices() {
  api::Status (*const get_count)(int*) = api::driver().find("cuDeviceGetCount");
  int count = 0;
  api::require(get_count(&count), "count its devices");
  return count;
}

Info describe(int index) {
  const auto attribute = [&](Attribute which) { return api::attribute_of(index, which); };
  Info info;
  info.api = Api::kCuda;
  info.cuda_index = index;
  info.name = api::name_of_device(index);
  info.type = Type::kGpu;
  info.vendor = "NVIDIA Corporation";
  info.platform = "CUDA";
  info.driver = fmt::format("{}.{}", api::driver_version() / 1000, api::driver_version() % 1000 / 10);
  info.version = fmt::format("sm_{}{}", attribute(Attribute::kMajor), attribute(Attribute::kMinor));
  info.compute_units = attribute(Attribute::kMultiprocessors);
  info.clock_mhz = attribute(Attribute::kClockKilohertz) / 1000;
  info.memory_bytes = info.max_allocation_bytes = api::memory_bytes_of(index);
  info.local_memory_bytes = attribute(Attribute::kSharedBytesOfBlock);
  info.max_work_group_size = attribute(Attribute::kThreadsInBlock);
  info.unified_memory = attribute(Attribute::kIsIntegrated) != 0;
  info.double_precision = true;
  info.fused_multiply_add = info.dedicated_local_memory = true;
  info.vector_bytes = sizeof(float);
  info.group_registers = attribute(Attribute::kRegistersOfBlock);
  try {
    api::architecture_option(index);
    info.version += ", NVRTC " + api::nvrtc().version();
  } catch (const api::Error& error) {
    info.problem = error.what();
  }
  return info;
}

}  // namespace

bool is_installed() { return api::open_library(api::kDriverLibrary) != nullptr; }

Survey survey() {
  Survey found;
  try {
    const int count = count_devices();
    for (int index = 0; index < count; ++index) found.devices.push_back(describe(index));
    if (found.devices.empty()) found.problem = "CUDA has no device; check CUDA_VISIBLE_DEVICES";
  } catch (const api::Error& error) {
    found.problem = error.what();
  }
  return found;
}

const void* address_in_driver() { return reinterpret_cast<const void*>(api::driver().init); }

void bind(int index, const std::string& name) {
  if (index >= count_devices() || api::name_of_device(index) != name)
    throw std::runtime_error("the device " + name + " is no longer there");
  runtime::CudaQueue::in_context(api::primary_context(index))->bind();
}

Info describe_bound() { return describe(api::current_device()); }

bool is_lost() { return api::driver().finish_context() != 0; }

}  // namespace tapibench::device::cuda
