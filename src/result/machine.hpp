#pragma once

// The machine that a result was measured on, as plain data. harness/device fills it in.

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/base/text.hpp"

namespace tapibench::device {

enum class Type { kGpu, kCpu, kAccelerator };
const Names& names_of(Type);

enum class Api { kOpenCl, kCuda };
const Names& names_of(Api);

/// A device, as its driver describes it.
struct Info {
  int index = 0;  ///< Counted over all of OpenCL's platforms, and then CUDA's devices.
  std::string name;
  Type type = Type::kCpu;
  std::string vendor;
  std::string driver;
  std::string version;
  std::string platform;
  int compute_units = 0;
  int clock_mhz = 0;
  uint64_t memory_bytes = 0;
  uint64_t max_allocation_bytes = 0;
  uint64_t local_memory_bytes = 0;
  uint64_t max_work_group_size = 0;
  bool unified_memory = false;
  bool double_precision = false;
  // These are empty in the results of earlier releases.
  std::optional<bool> fused_multiply_add;
  std::optional<bool> dedicated_local_memory;
  std::optional<int> vector_bytes;     ///< Its native width for floats.
  std::optional<int> group_registers;  ///< Of 32 bits. Few drivers say.
  std::optional<std::string> problem;  ///< Why it cannot be used, and what to do.
  Api api = Api::kOpenCl;
  std::optional<int> cuda_index;  ///< As CUDA counts its own.

  bool is_cuda() const { return api == Api::kCuda; }
  /// "NVIDIA H100 (GPU)", "pthread (OpenCL on the CPU, not a GPU)".
  std::string label() const;
};

struct Survey {
  std::vector<Info> devices;
  std::optional<std::string> problem;       ///< Why there are none, and what to do.
  std::optional<std::string> cuda_problem;  ///< Likewise, of CUDA's alone.
};

/// The lanes that can run on a device, and why each of the others cannot.
struct Abilities {
  Names lanes;
  std::map<std::string, std::string> missing_lanes;
};

/// A clock under Linux's devfreq: on most boards the GPU's, and on some the memory's too.
struct Devfreq {
  std::string name;
  std::string governor;
  std::optional<double> min_hz;
  std::optional<double> max_hz;
};

struct Host {
  std::string name;
  std::string os;
  std::string architecture;
  std::optional<std::string> cpu;
  int cores = 0;  ///< Those that this process may use.
  std::optional<std::string> governor;
  std::optional<uint64_t> memory_bytes;
  std::optional<std::vector<Devfreq>> devfreq;
};

struct OpenCv {
  std::string version;
  std::optional<std::string> build_type;
  int threads = 0;
  std::optional<std::string> parallel_framework;
  std::string simd;     ///< OpenCV's own list: * marks run-time dispatch, ? what this CPU lacks.
  bool opencl = false;  ///< Whether it was built with OpenCL.
  std::map<std::string, std::string> settings;  ///< The OPENCV_* variables that the user set.
};

/// What a worker really runs with. Libraries go by their real paths.
struct Loaded {
  OpenCv opencv;
  std::string opencv_library;
  Names driver_libraries;  ///< For each device; empty where that cannot be told.
  Names libraries;         ///< All of them, once the devices are listed.
};

/// What the kernel says of holding the machine back. An empty figure is one that it does not give.
struct Throttling {
  std::optional<double> quota_stall_ms;  ///< Time without CPU, once the control group's quota was spent.
  std::optional<double> thermal_events;
  Names cooling;  ///< The cooling devices that were seen lowering a CPU's or a GPU's clock.
  std::optional<double> stolen_share;  ///< Of the time that the cores wanted, what a hypervisor withheld.
};

/// A stolen share above this makes a comparison at the default threshold unreliable.
constexpr double kMuchStolen = 0.1;

}  // namespace tapibench::device
