#pragma once

#include <cstdint>

// Who is running, and when.
namespace tapibench::os {

int32_t process_id();
int32_t thread_id();
/// Has these called around each fork, where processes can.
void around_fork(void (*before)(), void (*in_parent)(), void (*in_child)());

/// Monotonic, and the same in every process.
int64_t now_ns();
/// The CPU time of all the process's threads.
double cpu_ms();
/// That of the calling thread alone.
double thread_cpu_ms();
void sleep_ms(double ms);

}  // namespace tapibench::os
