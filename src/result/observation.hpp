#pragma once

#include <cstdint>
#include <optional>

#include "core/base/text.hpp"

// What the tap saw. An empty optional was not observed.
namespace tapibench::result {

enum class RanOn { kDevice, kCpu, kMixed, kUnknown };
const Names& names_of(RanOn);

struct Kernel {
  std::string name;
  double count = 0;
  std::optional<double> device_ms;    ///< All of one iteration's launches together.
  std::vector<uint64_t> global_size;  ///< Of its last launch.
  std::vector<uint64_t> local_size;   ///< Empty if the driver chose.
};

/// One iteration of a stage.
struct Observation {
  RanOn ran_on = RanOn::kUnknown;
  std::optional<std::vector<Kernel>> kernels;
  std::optional<double> bytes_to_host;  ///< By reads and mappings.
  std::optional<double> bytes_to_device;
  std::optional<double> bytes_mapped;  ///< The part of `bytes_to_host` that unified memory need not copy.
  std::optional<double>
      image_bytes_to_host;             ///< The part that is the stage's input, or as large as an image.
  std::optional<uint64_t> data_bytes;  ///< Its operands and results: the least that it must read and write.
  std::optional<double> allocations;
  std::optional<double> allocated_bytes;
  std::optional<double> waits;                ///< Calls that blocked until the device was done.
  std::optional<double> device_ms;            ///< Kernels, copies and fills.
  std::optional<double> transfer_ms;          ///< Without the wait for earlier commands.
  std::optional<double> allocation_ms;        ///< In the calls that make, first use and free its buffers.
  std::optional<std::string> aliased_kernel;  ///< A kernel that had one buffer as both input and output.
};

struct Build {
  std::optional<std::string> stage;
  std::string kernels;
  double time_ms = 0;
  bool cache_hit = false;  ///< In OpenCV's cache. A driver's own cannot be seen.
};

/// An OpenCL call that failed, with all its repeats.
struct Failure {
  enum class Call { kBuild, kLaunch, kAllocation, kTransfer, kWait };

  std::optional<std::string> stage;
  Call call = Call::kLaunch;
  std::string error;
  std::optional<std::string> kernel;
  uint64_t count = 1;
  bool while_timing = false;  ///< It happened in the timed samples.
  std::optional<uint64_t> bytes;
  std::vector<uint64_t> local_size;
  std::optional<uint64_t> work_group_limit;  ///< What the driver allows this kernel.
  std::optional<std::string> log;
};
const Names& names_of(Failure::Call);

/// Counts it with its like, if the list has one. The list's length is bounded.
void add_failure(std::vector<Failure>& failures, const Failure& failure);
/// "16x16".
std::string size_text(const std::vector<uint64_t>& sizes);

}  // namespace tapibench::result
