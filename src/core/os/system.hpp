#pragma once

#include <cstdint>
#include <optional>
#include <string>

// The machine, this process, and their clocks.
namespace tapibench::os {

struct Machine {
  std::string name;
  std::string system;  ///< Its first word is the family: "Linux 6.1.0", "Windows 10.0.22631".
  std::string architecture;
  std::optional<std::string> cpu;  ///< Only where there are no system files to tell it.
};

struct Memory {
  std::optional<uint64_t> total;
  std::optional<uint64_t> available;
};

Machine machine();
Memory memory();
int usable_cores();
/// 0 if it is unknown.
uint64_t largest_cpu_cache();

std::optional<uint64_t> peak_resident_bytes();
/// The process's private memory, touched or not, less what the allocator is known to hold free.
std::optional<uint64_t> private_bytes();
/// Its threads that run or are ready to, the caller among them. 0 if the system does not tell.
int running_threads();

}  // namespace tapibench::os
