// Stands in for NVIDIA's driver, with kernels that nvrtc.cpp has compiled for the host. A stream runs nothing
// until it is waited for, so a missing wait gives wrong pixels.
//
//     FAKE_CUDA_SHARED=1         The device shares the host's memory, as a Jetson does.
//     FAKE_CUDA_FAULT=HOW:NAME   A kernel with NAME in its name will `crash`, `hang`, or be `illegal`.
//     FAKE_CUDA_LOG=FILE         Gets a line for each launch, graph and copy.
#include <dlfcn.h>
#include <sys/mman.h>
#include <unistd.h>

#include <chrono>
#include <cstring>
#include <deque>
#include <fstream>
#include <functional>
#include <list>
#include <map>
#include <memory>
#include <mutex>
#include <utility>
#include <vector>

#include "runtime/cuda_driver.hpp"

namespace {

using tapibench::runtime::cuda::Attribute;
using tapibench::runtime::cuda::KernelNode;
using tapibench::runtime::cuda::RowsCopy;

enum Status {
  kDone = 0,
  kInvalidValue = 1,
  kNoDevice = 100,
  kInvalidContext = 201,
  kInvalidHandle = 400,
  kIllegalAddress = 700
};
constexpr size_t kAlignment = 256;

struct Function {
  std::string name;
  unsigned long (*run)(unsigned, const char*);
};
struct Module {
  int file;
  void* library;
  std::list<Function> functions;
};
struct Launch {
  const Function* function;
  unsigned blocks;
  std::vector<char> arguments;
};
using Graph = std::list<Launch>;
struct Block {
  size_t bytes;
  bool is_on_host;
};
struct Stream {
  std::deque<std::function<void()>> commands;
  size_t done = 0;
  bool is_capturing = false;
};
struct Event {
  std::shared_ptr<Stream> stream;
  size_t commands = 0;  ///< Of that stream's, up to this event.
  std::shared_ptr<std::chrono::steady_clock::time_point> time;
};

struct State {
  std::recursive_mutex mutex;
  std::map<void*, std::shared_ptr<Stream>> streams{{nullptr, std::make_shared<Stream>()}};
  std::vector<std::shared_ptr<Stream>> destroyed;  ///< Their work still runs.
  std::map<const char*, Block> blocks;
  Status failure = kDone;
};
State& state = *new State();
thread_local void* current_context = nullptr;

std::string setting(const char* name) { return std::getenv(name) != nullptr ? std::getenv(name) : ""; }

void log(const std::string& line) {
  if (!setting("FAKE_CUDA_LOG").empty())
    std::ofstream(setting("FAKE_CUDA_LOG"), std::ios::app) << line + "\n";
}

int in_context(const std::function<int()>& work) {
  const std::lock_guard lock(state.mutex);
  if (current_context == nullptr) return kInvalidContext;
  const int status = state.failure == kDone ? work() : kDone;
  return state.failure != kDone ? state.failure : status;
}

int queue(void* stream, const std::function<void()>& command) {
  return in_context([&] {
    if (state.streams.count(stream) == 0) return kInvalidHandle;
    state.streams[stream]->commands.push_back(command);
    return kDone;
  });
}

void run_until(Stream& stream, size_t commands) {
  while (stream.done < commands && !stream.commands.empty()) {
    const std::function<void()> command = std::move(stream.commands.front());
    stream.commands.pop_front();
    if (state.failure == kDone) command();
    ++stream.done;
  }
}

int finish(void* stream) {
  if (state.streams.count(stream) == 0) return kInvalidHandle;
  run_until(*state.streams[stream], SIZE_MAX);
  return kDone;
}

int reach(const Event& event) {
  if (event.stream) run_until(*event.stream, event.commands);
  return kDone;
}

int finish_all() {
  for (const auto& entry : state.streams) finish(entry.first);
  for (const auto& stream : std::exchange(state.destroyed, {})) run_until(*stream, SIZE_MAX);
  return kDone;
}

void run(const Launch& launch) {
  const std::string fault = setting("FAKE_CUDA_FAULT");
  const std::string how = fault.substr(0, fault.find(':'));
  if (!fault.empty() && launch.function->name.find(fault.substr(how.size() + 1)) != std::string::npos) {
    if (how == "crash") std::abort();
    while (how == "hang") pause();
    state.failure = kIllegalAddress;
  } else if (launch.function->run(launch.blocks, launch.arguments.data()) != launch.arguments.size()) {
    state.failure = kInvalidValue;
  }
}

Launch launch_of(void* function, unsigned blocks, void** extra) {
  const char* const start = extra != nullptr ? static_cast<const char*>(extra[1]) : nullptr;
  return {static_cast<Function*>(function),
          blocks,
          {start, extra != nullptr ? start + *static_cast<size_t*>(extra[3]) : start}};
}

/// Null for ordinary memory.
const Block* block_at(const void* address) {
  const auto after = state.blocks.upper_bound(static_cast<const char*>(address));
  if (after == state.blocks.begin()) return nullptr;
  return address < std::prev(after)->first + std::prev(after)->second.bytes ? &std::prev(after)->second
                                                                            : nullptr;
}

/// As the real driver, it is done with ordinary memory when it returns.
int copy(char* to, size_t to_step, const char* from, size_t from_step, size_t row_bytes, size_t rows,
         void* stream) {
  return in_context([&] {
    const auto side_of = [](const void* address) {
      return block_at(address) == nullptr || block_at(address)->is_on_host ? "host" : "device";
    };
    log(std::string("copy ") + side_of(from) + " " + side_of(to) + " " + std::to_string(row_bytes * rows));
    const int status = queue(stream, [=] {
      for (size_t y = 0; y < rows; ++y) std::memcpy(to + y * to_step, from + y * from_step, row_bytes);
    });
    return status == kDone && (block_at(to) == nullptr || block_at(from) == nullptr) ? finish(stream)
                                                                                     : status;
  });
}

int allocate(void** start, size_t bytes, bool is_on_host) {
  return in_context([&] {
    if (bytes == 0 || posix_memalign(start, kAlignment, bytes) != 0) return kInvalidValue;
    std::memset(*start, 0xA5, bytes);
    state.blocks[static_cast<char*>(*start)] = {bytes, is_on_host};
    return kDone;
  });
}

int release(void* start) {
  return in_context([&] {
    std::memset(start, 0x5A, state.blocks.at(static_cast<char*>(start)).bytes);
    state.blocks.erase(static_cast<char*>(start));
    std::free(start);
    return kDone;
  });
}

template <class Value>
int give(Value* into, Value value) {
  *into = value;
  return kDone;
}

}  // namespace

extern "C" {

int cuInit(unsigned) { return setting("CUDA_VISIBLE_DEVICES") == "-1" ? kNoDevice : kDone; }
int cuDriverGetVersion(int* version) { return give(version, tapibench::runtime::cuda::kOldestVersion); }
int cuGetErrorName(int status, const char** name) {
  *name = status == kIllegalAddress ? "CUDA_ERROR_ILLEGAL_ADDRESS" : "CUDA_ERROR_NO_DEVICE";
  return status == kIllegalAddress || status == kNoDevice ? kDone : kInvalidValue;
}
int cuDeviceGetCount(int* count) { return give(count, 1); }
int cuDeviceGetName(char* name, int room, int) {
  std::strncpy(name, "Fake Orin", room);
  return kDone;
}
int cuDeviceTotalMem_v2(size_t* bytes, int) { return give(bytes, size_t{4} << 30); }
int cuDeviceGetAttribute(int* value, Attribute which, int) {
  const std::map<Attribute, int> values = {
      {Attribute::kThreadsInBlock, 1024},
      {Attribute::kSharedBytesOfBlock, 49152},
      {Attribute::kRegistersOfBlock, 65536},
      {Attribute::kClockKilohertz, 918000},
      {Attribute::kMultiprocessors, 8},
      {Attribute::kIsIntegrated, setting("FAKE_CUDA_SHARED").empty() ? 0 : 1},
      {Attribute::kMajor, 8},
      {Attribute::kMinor, 7}};
  return give(value, values.at(which));
}

int cuDevicePrimaryCtxRetain(void** context, int) { return give<void*>(context, &state); }
int cuCtxGetCurrent(void** context) { return give(context, current_context); }
int cuCtxSetCurrent(void* context) { return give(&current_context, context); }
int cuCtxGetDevice(int* device) { return current_context == nullptr ? kInvalidContext : give(device, 0); }
int cuCtxSynchronize() { return in_context(finish_all); }

int cuMemAlloc_v2(void** start, size_t bytes) { return allocate(start, bytes, false); }
int cuMemHostAlloc(void** start, size_t bytes, unsigned) { return allocate(start, bytes, true); }
int cuMemFree_v2(void* start) { return release(start); }
int cuMemFreeHost(void* start) { return release(start); }
int cuMemcpyAsync(char* to, const char* from, size_t bytes, void* stream) {
  return copy(to, bytes, from, bytes, bytes, 1, stream);
}
int cuMemcpy2DAsync_v2(const RowsCopy* rows, void* stream) {
  return copy(static_cast<char*>(rows->to.address), rows->to.step, static_cast<char*>(rows->from.address),
              rows->from.step, rows->row_bytes, rows->rows, stream);
}
int cuMemsetD2D8Async(char* start, size_t step, unsigned char value, size_t row_bytes, size_t rows,
                      void* stream) {
  return queue(stream, [=] {
    for (size_t y = 0; y < rows; ++y) std::memset(start + y * step, value, row_bytes);
  });
}

int cuModuleLoadData(Module** module, const char* code) {
  return in_context([&] {
    char* end = nullptr;
    const long bytes = std::strtol(code, &end, 10);
    const int file = memfd_create("kernel", MFD_CLOEXEC);
    if (write(file, end + 1, bytes) != bytes) return kInvalidValue;
    *module = new Module{file, dlopen(("/proc/self/fd/" + std::to_string(file)).c_str(), RTLD_NOW)};
    return (*module)->library != nullptr ? kDone : kInvalidValue;
  });
}
int cuModuleUnload(Module* module) {
  if (module == nullptr) return kInvalidHandle;
  dlclose(module->library);
  close(module->file);
  delete module;
  return kDone;
}
int cuModuleGetFunction(Function** function, Module* module, const char* name) {
  void* const entry = dlsym(module->library, (std::string("run_") + name).c_str());
  *function =
      &module->functions.emplace_back(Function{name, reinterpret_cast<decltype(Function::run)>(entry)});
  return entry != nullptr ? kDone : kInvalidValue;
}
int cuFuncGetAttribute(int* most_threads, int, void*) { return give(most_threads, 1); }
int cuLaunchKernel(Function* function, unsigned blocks, unsigned, unsigned, unsigned, unsigned, unsigned,
                   unsigned, void* stream, void**, void** extra) {
  log("launch " + function->name);
  return queue(stream, [launch = launch_of(function, blocks, extra)] { run(launch); });
}

int cuStreamCreate(char** stream, unsigned) {
  return in_context([&] {
    // As in the real driver, a destroyed stream's handle is used again.
    for (*stream = reinterpret_cast<char*>(&state); state.streams.count(*stream) != 0;) ++*stream;
    state.streams[*stream] = std::make_shared<Stream>();
    return kDone;
  });
}
int cuStreamDestroy_v2(void* stream) {
  const std::lock_guard lock(state.mutex);
  state.destroyed.push_back(state.streams.at(stream));
  state.streams.erase(stream);
  return kDone;
}
int cuStreamSynchronize(void* stream) {
  return in_context([&] { return finish(stream); });
}
int cuStreamWaitEvent(void* stream, Event* event, unsigned) {
  return queue(stream, [recorded = *event] { reach(recorded); });
}
int cuStreamBeginCapture_v2(void* stream, int) { return give(&state.streams.at(stream)->is_capturing, true); }
int cuStreamEndCapture(void* stream, Graph** graph) {
  state.streams.at(stream)->is_capturing = false;
  return give(graph, new Graph());
}
int cuStreamIsCapturing(void* stream, int* status) {
  return in_context([&] {
    return state.streams.count(stream) == 0 ? kInvalidHandle
                                            : give<int>(status, state.streams[stream]->is_capturing);
  });
}

int cuGraphCreate(Graph** graph, unsigned) { return give(graph, new Graph()); }
int cuGraphDestroy(Graph* graph) {
  delete graph;
  return kDone;
}
int cuGraphAddKernelNode(Launch** node, Graph* graph, Launch* const* earlier, size_t count,
                         const KernelNode* wanted) {
  if (!graph->empty() && (count != 1 || *earlier != &graph->back())) return kInvalidValue;
  return give(node, &graph->emplace_back(launch_of(wanted->function, wanted->grid[0], wanted->extra)));
}
int cuGraphInstantiateWithFlags(Graph** instance, Graph* graph, unsigned long long) {
  return give(instance, graph);
}
int cuGraphExecDestroy(Graph*) { return kDone; }
int cuGraphExecKernelNodeSetParams(Graph*, Launch* node, const KernelNode* wanted) {
  return give(node, launch_of(wanted->function, wanted->grid[0], wanted->extra));
}
int cuGraphLaunch(Graph* instance, void* stream) {
  log("graph " + instance->front().function->name);
  return queue(stream, [launches = *instance] {
    for (const Launch& launch : launches) run(launch);
  });
}

int cuEventCreate(Event** event, unsigned) { return give(event, new Event()); }
int cuEventRecord(Event* event, void* stream) {
  const std::lock_guard lock(state.mutex);
  const auto time = std::make_shared<std::chrono::steady_clock::time_point>();
  if (const int status = queue(stream, [time] { *time = std::chrono::steady_clock::now(); })) return status;
  const std::shared_ptr<Stream>& own = state.streams[stream];
  return give(event, Event{own, own->done + own->commands.size(), time});
}
int cuEventSynchronize(Event* event) {
  return in_context([&] { return reach(*event); });
}
int cuEventElapsedTime(float* ms, Event* start, Event* end) {
  return give(ms, std::chrono::duration<float, std::milli>(*end->time - *start->time).count());
}
int cuEventDestroy_v2(Event* event) {
  delete event;
  return kDone;
}
}
