#pragma once

#include "compiler/schedule/schedule.hpp"
#include "result/machine.hpp"

namespace tapibench::accelerate {

/// What the compiler schedules for, of a device that a worker has listed.
inline compiler::Machine machine_of(const device::Info& device) {
  return compiler::machine_of(device.compute_units, device.max_work_group_size, device.local_memory_bytes,
                              device.type == device::Type::kCpu);
}

}  // namespace tapibench::accelerate
