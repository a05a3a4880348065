// An OpenCL runtime that misbehaves on request, and passes everything else to the real one.
// Load it with OPENCV_OPENCL_RUNTIME, and list the faults in TAPIBENCH_FAULT, with commas between:
//
//   crash:KERNEL  hang:KERNEL  skip:KERNEL   when a kernel whose name starts so is launched; * is any
//   fail:KERNEL:CODE                         the launch returns this OpenCL error
//   slow:KERNEL:MS                           the launch takes this much longer
//   stretch:KERNEL:SHARE                     it takes longer by this share of its own time
//   leak:KERNEL:BYTES                        each launch loses this much host memory
//   race:KERNEL                              it is skipped in every thread but the first that launches it
//   onethread:KERNEL                         it crashes in those threads
//   after::N                                 the first N such launches in a process are spared,
//   only::N                                  and those after the next N
//   nobuild:TEXT                             a program whose source holds TEXT does not compile
//   onlybuild:TEXT                           nor does any whose source lacks it, so UMat's calls fall back
//   nobarrier                                programs are built without their barriers, so that they race
//   noalloc::BYTES                           buffers of this size or more cannot be made; only::N applies
//   nofree::BYTES                            buffers of this size or more are never freed
//   pageable::MS                             reads and writes take this much longer, unless the host's memory
//   is a
//                                            mapped buffer; and a forked child lacks such memory
//   onequeue                                 a thread cannot make a second queue
//   crash-listing  hang-listing              when the platforms are listed
//   slow-listing::MS                         the first listing takes this much longer
//   chatter                                  it prints to standard output, as drivers do
//   badclock                                 every command is reported to take 1 ns
//   gpu                                      its devices claim to be GPUs

#include <algorithm>
#include <atomic>
#include <chrono>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <map>
#include <memory>
#include <mutex>
#include <sstream>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include "watch/tap/runtime.hpp"

#ifdef __linux__
#include <sys/mman.h>
#include <unistd.h>
#endif

const char* tapibench::tap::runtime_variable() { return "TAPIBENCH_FAULT_RUNTIME"; }

namespace {

struct Fault {
  std::string action;
  std::string target;
  double number = 0;
};

const std::vector<Fault>& faults() {
  static const std::vector<Fault> all = [] {
    const char* setting = std::getenv("TAPIBENCH_FAULT");
    std::istringstream list(setting != nullptr ? setting : "");
    std::vector<Fault> parsed;
    for (std::string entry; std::getline(list, entry, ',');) {
      std::istringstream parts(entry);
      Fault& fault = parsed.emplace_back();
      std::getline(std::getline(parts, fault.action, ':'), fault.target, ':') >> fault.number;
    }
    return parsed;
  }();
  return all;
}

const Fault* wanted(const char* action) {
  for (const Fault& fault : faults()) {
    if (fault.action == action) return &fault;
  }
  return nullptr;
}

void crash_or_hang(bool crash, bool hang) {
  if (crash) {
    std::signal(SIGSEGV, SIG_DFL);  // PoCL's LLVM has a handler, which would swallow it.
    // A real fault. On Windows, `raise` would unload the libraries in order, which can hang.
    static std::atomic<volatile int*> nowhere{nullptr};
    *nowhere = 0;
  }
  if (!hang) return;
  while (true) std::this_thread::sleep_for(std::chrono::hours(1));
}

using Milliseconds = std::chrono::duration<double, std::milli>;

void spin_for(Milliseconds delay) {
  const auto end = std::chrono::steady_clock::now() + delay;
  while (std::chrono::steady_clock::now() < end) continue;
}

/// The host's memory that stands for buffers, as a discrete GPU's driver treats it.
class MappedMemory {
 public:
  void add(char* start, size_t bytes) {
    const std::lock_guard lock(mutex_);
    ends_[start] = start + bytes;
    let_children_inherit(start, start + bytes, false);
  }
  void remove(char* start) {
    const std::lock_guard lock(mutex_);
    if (const auto removed = ends_.extract(start)) let_children_inherit(start, removed.mapped(), true);
  }
  void pay_for_transfer(const void* host) {
    const std::lock_guard lock(mutex_);
    const auto holds_it = [&](const auto& range) { return range.first <= host && host < range.second; };
    const Fault* const fault = wanted("pageable");
    if (fault != nullptr && std::none_of(ends_.begin(), ends_.end(), holds_it))
      spin_for(Milliseconds(fault->number));
  }

 private:
  static void let_children_inherit([[maybe_unused]] char* start, [[maybe_unused]] const char* end,
                                   [[maybe_unused]] bool inherit) {
#ifdef __linux__
    const auto page = static_cast<size_t>(sysconf(_SC_PAGESIZE));
    void* first = start;
    size_t bytes = end - start;
    if (std::align(page, page, first, bytes) != nullptr)
      madvise(first, bytes / page * page, inherit ? MADV_DOFORK : MADV_DONTFORK);
#endif
  }

  std::mutex mutex_;
  std::map<char*, char*> ends_;
};
MappedMemory& mapped_memory = *new MappedMemory();

Fault fault_for(cl_kernel kernel) {
  static std::atomic<int> launches{0};
  if (faults().empty()) return {};
  std::string name(256, '\0');
  clGetKernelInfo(kernel, CL_KERNEL_FUNCTION_NAME, name.size(), name.data(), nullptr);
  for (const Fault& fault : faults()) {
    if (fault.target.empty() || fault.action == "nobuild" || fault.action == "onlybuild" ||
        (fault.target != "*" && name.rfind(fault.target, 0) != 0))
      continue;
    const Fault* after = wanted("after");
    const Fault* only = wanted("only");
    const double place = ++launches - (after != nullptr ? after->number : 0);
    return place <= 0 || (only != nullptr && place > only->number) ? Fault{} : fault;
  }
  return {};
}

}  // namespace

cl_int clGetPlatformIDs(cl_uint room, cl_platform_id* platforms, cl_uint* count) {
  static std::atomic<bool> has_listed{false};
  if (wanted("slow-listing") != nullptr && !has_listed.exchange(true))
    spin_for(Milliseconds(wanted("slow-listing")->number));
  if (wanted("chatter") != nullptr) std::puts("the driver says hello");
  crash_or_hang(wanted("crash-listing") != nullptr, wanted("hang-listing") != nullptr);
  return TAPIBENCH_REAL(clGetPlatformIDs)(room, platforms, count);
}

cl_int clGetDeviceInfo(cl_device_id device, cl_device_info what, size_t room, void* value, size_t* size) {
  const cl_int status = TAPIBENCH_REAL(clGetDeviceInfo)(device, what, room, value, size);
  if (what == CL_DEVICE_TYPE && value != nullptr && wanted("gpu") != nullptr)
    *static_cast<cl_device_type*>(value) = CL_DEVICE_TYPE_GPU;
  return status;
}

cl_int clGetEventProfilingInfo(cl_event event, cl_profiling_info what, size_t room, void* value,
                               size_t* size) {
  const cl_int status = TAPIBENCH_REAL(clGetEventProfilingInfo)(event, what, room, value, size);
  if (value != nullptr && wanted("badclock") != nullptr)
    *static_cast<cl_ulong*>(value) = what - CL_PROFILING_COMMAND_QUEUED;
  return status;
}

cl_command_queue clCreateCommandQueue(cl_context context, cl_device_id device,
                                      cl_command_queue_properties properties, cl_int* status) {
  thread_local bool has_made_one = false;
  if (wanted("onequeue") == nullptr || !std::exchange(has_made_one, true))
    return TAPIBENCH_REAL(clCreateCommandQueue)(context, device, properties, status);
  if (status != nullptr) *status = CL_OUT_OF_RESOURCES;
  return nullptr;
}

cl_mem clCreateBuffer(cl_context context, cl_mem_flags flags, size_t size, void* host, cl_int* status) {
  const Fault* fault = wanted("noalloc");
  static std::atomic<int> refused{0};
  if (fault == nullptr || static_cast<double>(size) < fault->number ||
      (wanted("only") != nullptr && ++refused > wanted("only")->number))
    return TAPIBENCH_REAL(clCreateBuffer)(context, flags, size, host, status);
  if (status != nullptr) *status = CL_MEM_OBJECT_ALLOCATION_FAILURE;
  return nullptr;
}

void* clEnqueueMapBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocks, cl_map_flags flags,
                         size_t offset, size_t size, cl_uint waits, const cl_event* wait_list,
                         cl_event* event, cl_int* status) {
  void* const host = TAPIBENCH_REAL(clEnqueueMapBuffer)(queue, buffer, blocks, flags, offset, size, waits,
                                                        wait_list, event, status);
  if (host != nullptr && wanted("pageable") != nullptr) mapped_memory.add(static_cast<char*>(host), size);
  return host;
}

cl_int clEnqueueUnmapMemObject(cl_command_queue queue, cl_mem buffer, void* host, cl_uint waits,
                               const cl_event* wait_list, cl_event* event) {
  mapped_memory.remove(static_cast<char*>(host));
  return TAPIBENCH_REAL(clEnqueueUnmapMemObject)(queue, buffer, host, waits, wait_list, event);
}

cl_int clEnqueueReadBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocks, size_t offset, size_t size,
                           void* host, cl_uint waits, const cl_event* wait_list, cl_event* event) {
  mapped_memory.pay_for_transfer(host);
  return TAPIBENCH_REAL(clEnqueueReadBuffer)(queue, buffer, blocks, offset, size, host, waits, wait_list,
                                             event);
}

cl_int clEnqueueWriteBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocks, size_t offset, size_t size,
                            const void* host, cl_uint waits, const cl_event* wait_list, cl_event* event) {
  mapped_memory.pay_for_transfer(host);
  return TAPIBENCH_REAL(clEnqueueWriteBuffer)(queue, buffer, blocks, offset, size, host, waits, wait_list,
                                              event);
}

cl_int clReleaseMemObject(cl_mem buffer) {
  size_t size = 0;
  clGetMemObjectInfo(buffer, CL_MEM_SIZE, sizeof size, &size, nullptr);
  const Fault* fault = wanted("nofree");
  return fault != nullptr && static_cast<double>(size) >= fault->number
             ? CL_SUCCESS
             : TAPIBENCH_REAL(clReleaseMemObject)(buffer);
}

cl_program clCreateProgramWithSource(cl_context context, cl_uint count, const char** parts,
                                     const size_t* lengths, cl_int* status) {
  std::string source = wanted("nobarrier") != nullptr ? "#define barrier(fence)\n" : "";
  for (cl_uint i = 0; i < count; ++i)
    source.append(parts[i], lengths != nullptr && lengths[i] > 0 ? lengths[i] : std::strlen(parts[i]));
  const auto holds = [&](const Fault* fault) { return source.find(fault->target) != std::string::npos; };
  const Fault* barred = wanted("nobuild");
  const Fault* allowed = wanted("onlybuild");
  if ((barred != nullptr && holds(barred)) || (allowed != nullptr && !holds(allowed)))
    source += "\n#error planted by the fault runtime\n";
  const char* text = source.c_str();
  return TAPIBENCH_REAL(clCreateProgramWithSource)(context, 1, &text, nullptr, status);
}

cl_int clEnqueueNDRangeKernel(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions,
                              const size_t* offset, const size_t* global, const size_t* local, cl_uint waits,
                              const cl_event* wait_list, cl_event* event) {
  const Fault fault = fault_for(kernel);
  static std::atomic<int> threads{0};
  thread_local const bool is_first_thread = threads++ == 0;
  crash_or_hang(fault.action == "crash" || (fault.action == "onethread" && !is_first_thread),
                fault.action == "hang");
  if (fault.action == "fail") return static_cast<cl_int>(fault.number);
  static std::atomic<void*> lost{nullptr};
  if (fault.action == "leak") lost = std::malloc(static_cast<size_t>(fault.number));
  if (fault.action == "skip" || (fault.action == "race" && !is_first_thread))
    return clEnqueueMarkerWithWaitList(queue, waits, wait_list, event);
  const auto launch = [&] {
    return TAPIBENCH_REAL(clEnqueueNDRangeKernel)(queue, kernel, dimensions, offset, global, local, waits,
                                                  wait_list, event);
  };
  if (fault.action != "slow" && fault.action != "stretch") return launch();
  clFinish(queue);  // So that none of the delay hides behind the work before it.
  if (fault.action == "slow") {
    spin_for(Milliseconds(fault.number));
    return launch();
  }
  const auto start = std::chrono::steady_clock::now();
  const cl_int status = launch();
  clFinish(queue);
  spin_for((std::chrono::steady_clock::now() - start) * fault.number);
  return status;
}
