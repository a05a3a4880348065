#pragma once

#include <map>
#include <string>

namespace tapibench::compiler {

/// What of a device the funcs and the hand-written kernels depend on. No schedule chooses these.
struct Traits {
  /// Otherwise the rules that do not claim exactness round each product before they add it.
  bool has_fma = true;
  bool is_cpu = false;   ///< Then a hand-written kernel has one work-item in each group.
  bool is_cuda = false;  ///< Then kernels are written in CUDA C++, and else in OpenCL C.

  bool operator==(const Traits& other) const {
    return has_fma == other.has_fma && is_cpu == other.is_cpu && is_cuda == other.is_cuda;
  }
};

/// What the scheduler knows of a device. The defaults are those of a board's GPU, and every OpenCL 1.2 GPU of
/// note can run what is scheduled for them.
struct Machine {
  int compute_units = 4;
  int group_size = 64;
  int local_bytes = 16384;
  bool is_cpu = false;            ///< It runs a group's work-items in turn, and each on whole vectors.
  bool has_local_memory = false;  ///< Otherwise what OpenCL calls local memory is ordinary cached memory.
  int register_bytes = 256;       ///< What a work-item holds before it spills.
  int vector_bytes = 4;           ///< What one instruction computes for a work-item.
  bool has_fma = false;           ///< Otherwise the driver emulates it, in dozens of instructions.
  double launch_microseconds = 32;
  double bytes_per_microsecond = 16e3;  ///< Read and written.
  bool is_cuda = false;                 ///< It has no arithmetic on vectors, and so no strips.

  Traits traits() const { return {has_fma, is_cpu, is_cuda}; }
  /// Tiles need a work-group's own fast memory, and unrolled blocks need many registers. Any other device
  /// gets strips.
  bool suits_tiles() const;
  /// Takes a measured launch and copy rate, where they are far from what was assumed.
  void take_floor(double measured_launch_microseconds, double measured_bytes_per_microsecond);
};

/// What a device's driver reports, of which a Machine follows.
struct Reported {
  int compute_units = 0;
  size_t group_size = 0;
  size_t local_bytes = 0;
  bool is_cpu = false;
  bool has_local_memory = false;
  int group_registers = 0;  ///< Of 32 bits, for a whole work-group; 0 if it does not say.
  int vector_bytes = 0;
  bool has_fma = false;
  bool shares_memory = false;
  bool is_cuda = false;
};
Machine machine_of(const Reported& device);

/// The families of devices that `--target` names.
const std::map<std::string, Machine>& targets();

}  // namespace tapibench::compiler
