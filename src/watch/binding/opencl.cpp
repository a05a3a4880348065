#include "watch/binding/opencl.hpp"

#include <stdexcept>
#include <vector>

#include "core/os/library.hpp"
#include "watch/binding/staging_area.hpp"

namespace tapibench::binding {

namespace {

std::optional<os::Library> loaded_runtime;

std::vector<cl_device_id> all_devices() {
  constexpr cl_uint kRoom = 64;
  std::vector<cl_platform_id> platforms(kRoom);
  cl_uint count = 0;
  require_success(TAPIBENCH_CL(clGetPlatformIDs)(kRoom, platforms.data(), &count), "list its platforms");
  platforms.resize(std::min(count, kRoom));
  std::vector<cl_device_id> all;
  for (cl_platform_id platform : platforms) {
    std::vector<cl_device_id> devices(kRoom);
    if (TAPIBENCH_CL(clGetDeviceIDs)(platform, CL_DEVICE_TYPE_ALL, kRoom, devices.data(), &count) ==
        CL_SUCCESS)
      all.insert(all.end(), devices.begin(), devices.begin() + std::min(count, kRoom));
  }
  return all;
}

bool has_name(cl_device_id device, const std::string& name) {
  std::string own(1024, '\0');
  TAPIBENCH_CL(clGetDeviceInfo)(device, CL_DEVICE_NAME, own.size() - 1, own.data(), nullptr);
  return own.find(name) != std::string::npos;
}

}  // namespace

void* opencl_function(const char* name) {
  void* const function = loaded_runtime.value().find<void*>(name);
  if (function == nullptr) throw std::runtime_error(std::string("the OpenCL runtime has no ") + name);
  return function;
}

void require_success(cl_int status, const char* doing) {
  if (status != CL_SUCCESS)
    throw std::runtime_error(std::string("the OpenCL driver could not ") + doing + " (error " +
                             std::to_string(status) + ")");
}

Context::Context(const std::string& runtime, int index, const std::string& name, cl_context adopted) {
  signal_handlers.keep_through([&] {
    signal_handlers.load_driver([&] {
      if (!loaded_runtime) loaded_runtime.emplace(runtime, true);
      if (adopted != nullptr) {
        context_ = adopted;
        require_success(TAPIBENCH_CL(clRetainContext)(adopted), "keep the program's context");
        return require_success(TAPIBENCH_CL(clGetContextInfo)(adopted, CL_CONTEXT_DEVICES,
                                                              sizeof(cl_device_id), &device_, nullptr),
                               "name the one device of the program's context");
      }
      const std::vector<cl_device_id> devices = all_devices();
      if (static_cast<size_t>(index) >= devices.size() || !has_name(devices[index], name))
        throw std::runtime_error("this process does not find the device " + name);
      device_ = devices[index];
      cl_int status = CL_SUCCESS;
      context_ = TAPIBENCH_CL(clCreateContext)(nullptr, 1, &device_, nullptr, nullptr, &status);
      require_success(status, "make a context");
    });
  });
  staging_ = new StagingArea(*this);
}

cl_program Context::program_of(const std::string& source) {
  const std::lock_guard lock(mutex_);
  if (programs_.count(source) != 0) return programs_.at(source);
  const char* text = source.c_str();
  cl_int status = CL_SUCCESS;
  cl_program program = TAPIBENCH_CL(clCreateProgramWithSource)(context_, 1, &text, nullptr, &status);
  require_success(status, "take a kernel's source");
  status = TAPIBENCH_CL(clBuildProgram)(program, 1, &device_, "", nullptr, nullptr);
  if (status != CL_SUCCESS) TAPIBENCH_CL(clReleaseProgram)(program);
  require_success(status, "build a kernel");
  return programs_[source] = program;
}

Queue make_queue(const Context& context) {
  cl_int status = CL_SUCCESS;
  cl_command_queue queue = TAPIBENCH_CL(clCreateCommandQueue)(context.handle(), context.device(), 0, &status);
  require_success(status, "make a queue");
  return {queue, [](cl_command_queue ended) { TAPIBENCH_CL(clReleaseCommandQueue)(ended); }};
}

Buffer::Buffer(Context& context, size_t bytes, cl_mem_flags flags) : owner_(&context), bytes_(bytes) {
  cl_int status = CL_SUCCESS;
  memory_ = TAPIBENCH_CL(clCreateBuffer)(context.handle(), flags, bytes, nullptr, &status);
  require_success(status, "allocate an image");
  context.allocated_bytes += bytes;
}

Buffer::~Buffer() {
  if (owner_ == nullptr) return;
  TAPIBENCH_CL(clReleaseMemObject)(memory_);
  owner_->allocated_bytes -= bytes_;
}

}  // namespace tapibench::binding
