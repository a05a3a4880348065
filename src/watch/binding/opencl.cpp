// A Context on OpenCL's own interface.
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

#include <array>
#include <map>
#include <mutex>

#include "core/os/library.hpp"
#include "runtime/staging.hpp"
#include "watch/binding/context.hpp"

/// The runtime's function of this name.
#define TAPIBENCH_CL(name)                                                                    \
  ([] {                                                                                       \
    static const auto function = reinterpret_cast<decltype(&(name))>(opencl_function(#name)); \
    return function;                                                                          \
  }())

namespace tapibench::binding {

namespace {

/// The one that the first Context has loaded.
std::optional<os::Library> loaded_runtime;

void* opencl_function(const char* name) {
  void* const function = loaded_runtime.value().find<void*>(name);
  if (function == nullptr) throw std::runtime_error(std::string("the OpenCL runtime has no ") + name);
  return function;
}

/// `doing` follows "could not".
void require_success(cl_int status, const char* doing) {
  if (status != CL_SUCCESS)
    throw std::runtime_error(std::string("the OpenCL driver could not ") + doing + " (error " +
                             std::to_string(status) + ")");
}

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

class OpenClContext : public Context {
 public:
  OpenClContext(const std::string& runtime, int index, const std::string& name, cl_context adopted) {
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
  }

  /// Each source is built once.
  cl_program program_of(const std::string& source) {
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

  cl_device_id device() const { return device_; }
  std::shared_ptr<_cl_command_queue> make_command_queue() const {
    cl_int status = CL_SUCCESS;
    cl_command_queue queue = TAPIBENCH_CL(clCreateCommandQueue)(context_, device_, 0, &status);
    require_success(status, "make a queue");
    return {queue, TAPIBENCH_CL(clReleaseCommandQueue)};
  }

  std::unique_ptr<Queue> make_queue() override;
  std::shared_ptr<void> allocate(size_t bytes) override { return make_buffer(bytes, CL_MEM_READ_WRITE); }
  std::shared_ptr<void> pin(size_t bytes) override {
    const auto queue = make_command_queue();
    const auto buffer = make_buffer(bytes, CL_MEM_READ_WRITE | CL_MEM_ALLOC_HOST_PTR);
    cl_int status = CL_SUCCESS;
    void* const mapped =
        TAPIBENCH_CL(clEnqueueMapBuffer)(queue.get(), buffer.get(), CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0,
                                         bytes, 0, nullptr, nullptr, &status);
    require_success(status, "map its memory");
    return {mapped, [queue, buffer](void* start) {
              TAPIBENCH_CL(clEnqueueUnmapMemObject)(queue.get(), buffer.get(), start, 0, nullptr, nullptr);
              TAPIBENCH_CL(clFinish)(queue.get());
            }};
  }
  size_t memory_bytes() const override { return info<cl_ulong>(CL_DEVICE_GLOBAL_MEM_SIZE); }
  bool keeps_denormals() const override {
    return (info<cl_device_fp_config>(CL_DEVICE_SINGLE_FP_CONFIG) & CL_FP_DENORM) != 0;
  }
  bool shares_memory() const override {
    return info<cl_bool>(CL_DEVICE_HOST_UNIFIED_MEMORY) != 0 && !runtime::is_copying_forced();
  }

 private:
  template <class Value>
  Value info(cl_device_info which) const {
    Value value{};
    TAPIBENCH_CL(clGetDeviceInfo)(device_, which, sizeof value, &value, nullptr);
    return value;
  }
  std::shared_ptr<_cl_mem> make_buffer(size_t bytes, cl_mem_flags flags) const {
    cl_int status = CL_SUCCESS;
    cl_mem memory = TAPIBENCH_CL(clCreateBuffer)(context_, flags, bytes, nullptr, &status);
    require_success(status, "allocate an image");
    return {memory, TAPIBENCH_CL(clReleaseMemObject)};
  }

  cl_device_id device_ = nullptr;
  cl_context context_ = nullptr;
  std::mutex mutex_;
  std::map<std::string, cl_program> programs_;
};

class OpenClKernel : public Kernel {
 public:
  OpenClKernel(OpenClContext& context, cl_command_queue queue, const std::string& name,
               const std::string& source, size_t group_size)
      : queue_(queue), group_size_(group_size) {
    cl_int status = CL_SUCCESS;
    cl_kernel made = TAPIBENCH_CL(clCreateKernel)(context.program_of(source), name.c_str(), &status);
    require_success(status, "make a kernel");
    kernel_.reset(made, TAPIBENCH_CL(clReleaseKernel));
    size_t most = group_size_;
    TAPIBENCH_CL(clGetKernelWorkGroupInfo)
    (made, context.device(), CL_KERNEL_WORK_GROUP_SIZE, sizeof most, &most, nullptr);
    while (group_size_ > 1 && group_size_ > most) group_size_ /= 2;
  }

  void launch(size_t groups, const std::vector<KernelImage>& images,
              const std::vector<runtime::NumberArgument>& numbers) override {
    set_arguments(images, numbers);
    // A smaller work-group gives the same result, and may fit where the planned one does not.
    cl_int status = CL_SUCCESS;
    for (size_t group_size = group_size_; group_size > 0; group_size /= 2) {
      const size_t items = groups * group_size;
      status = TAPIBENCH_CL(clEnqueueNDRangeKernel)(queue_, kernel_.get(), 1, nullptr, &items, &group_size, 0,
                                                    nullptr, nullptr);
      if (status != CL_SUCCESS) continue;
      group_size_ = group_size;
      return;
    }
    require_success(status, "launch a kernel");
  }

 private:
  void set_arguments(const std::vector<KernelImage>& images,
                     const std::vector<runtime::NumberArgument>& numbers) {
    cl_uint next = 0;
    const auto set = [&](auto value) {
      require_success(TAPIBENCH_CL(clSetKernelArg)(kernel_.get(), next++, sizeof value, &value),
                      "set an argument");
    };
    for (const KernelImage& image : images) {
      set(image.rows.buffer);
      if (!image.has_place) continue;
      set(static_cast<int>(image.rows.step));
      set(static_cast<int>(image.rows.offset));
    }
    for (const runtime::NumberArgument& number : numbers) runtime::with_own_type(number, set);
  }

  cl_command_queue queue_;
  size_t group_size_;
  std::shared_ptr<_cl_kernel> kernel_;
};

class OpenClQueue : public Queue {
 public:
  explicit OpenClQueue(OpenClContext& context) : context_(context), queue_(context.make_command_queue()) {}

  std::unique_ptr<Kernel> build(const std::string& name, const std::string& source, int group_size) override {
    return std::make_unique<OpenClKernel>(context_, queue_.get(), name, source, group_size);
  }
  void transfer(const BufferRows& image, const runtime::Layout& shape, char* on_host, size_t step,
                bool is_upload) override {
    const auto move_bytes = [&](auto function) {
      return function(queue_.get(), memory_of(image), CL_FALSE, image.offset, shape.bytes(), on_host, 0,
                      nullptr, nullptr);
    };
    const auto move_rows = [&](auto function) {
      return function(queue_.get(), memory_of(image), CL_FALSE, corner_of(image).data(), Place{}.data(),
                      region_of(shape).data(), image.step, 0, step, 0, on_host, 0, nullptr, nullptr);
    };
    const bool is_dense = step == region_of(shape)[0] && step == image.step;
    if (is_upload) {
      require_success(is_dense ? move_bytes(TAPIBENCH_CL(clEnqueueWriteBuffer))
                               : move_rows(TAPIBENCH_CL(clEnqueueWriteBufferRect)),
                      "upload an image");
    } else {
      require_success(is_dense ? move_bytes(TAPIBENCH_CL(clEnqueueReadBuffer))
                               : move_rows(TAPIBENCH_CL(clEnqueueReadBufferRect)),
                      "download an image");
    }
    require_success(TAPIBENCH_CL(clFlush)(queue_.get()), "start a transfer");
  }
  void copy(const BufferRows& from, const BufferRows& to, const runtime::Layout& shape) override {
    require_success(TAPIBENCH_CL(clEnqueueCopyBufferRect)(queue_.get(), memory_of(from), memory_of(to),
                                                          corner_of(from).data(), corner_of(to).data(),
                                                          region_of(shape).data(), from.step, 0, to.step, 0,
                                                          0, nullptr, nullptr),
                    "copy an image");
  }
  void finish() override { require_success(TAPIBENCH_CL(clFinish)(queue_.get()), "finish its work"); }

 private:
  using Place = std::array<size_t, 3>;

  static cl_mem memory_of(const BufferRows& image) { return static_cast<cl_mem>(image.buffer); }
  static Place corner_of(const BufferRows& image) {
    return {image.offset % image.step, image.offset / image.step, 0};
  }
  static Place region_of(const runtime::Layout& shape) {
    return {static_cast<size_t>(shape.row_bytes()), static_cast<size_t>(shape.rows), 1};
  }

  OpenClContext& context_;
  std::shared_ptr<_cl_command_queue> queue_;
};

std::unique_ptr<Queue> OpenClContext::make_queue() { return std::make_unique<OpenClQueue>(*this); }

}  // namespace

std::unique_ptr<Context> open_opencl(const std::string& runtime, int index, const std::string& name,
                                     void* adopted) {
  return std::make_unique<OpenClContext>(runtime, index, name, static_cast<cl_context>(adopted));
}

}  // namespace tapibench::binding
