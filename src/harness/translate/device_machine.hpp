#pragma once

#include "compiler/schedule/machine.hpp"
#include "result/machine.hpp"

namespace tapibench::translate {

/// What the compiler schedules for, of a device that a worker has described.
inline compiler::Machine machine_of(const device::Info& device) {
  return compiler::machine_of(
      {device.compute_units, device.max_work_group_size, device.local_memory_bytes,
       device.type == device::Type::kCpu, device.dedicated_local_memory.value_or(false),
       device.group_registers.value_or(0), device.vector_bytes.value_or(0),
       device.fused_multiply_add.value_or(false), device.unified_memory, device.is_cuda()});
}

/// The family that --target names; else the device; else a board's GPU.
inline compiler::Machine machine_for(const std::optional<std::string>& target,
                                     const std::optional<device::Info>& device) {
  return device && !target ? machine_of(*device) : compiler::targets().at(target.value_or("generic"));
}

}  // namespace tapibench::translate
