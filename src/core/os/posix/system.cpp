#include "core/os/system.hpp"

#include <dirent.h>
#include <malloc.h>
#include <sched.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>

namespace tapibench::os {
namespace {

/// From a line such as "VmHWM:  1200 kB".
std::optional<uint64_t> bytes_in(const char* path, const std::string& key) {
  std::ifstream file(path);
  for (std::string line; std::getline(file, line);) {
    if (line.rfind(key + ":", 0) == 0) return std::stoull(line.substr(key.size() + 1)) * 1024;
  }
  return std::nullopt;
}

}  // namespace

Machine machine() {
  utsname system{};
  ::uname(&system);
  return {system.nodename, std::string(system.sysname) + " " + system.release, system.machine};
}

Memory memory() { return {bytes_in("/proc/meminfo", "MemTotal"), bytes_in("/proc/meminfo", "MemAvailable")}; }

int usable_cores() {
  cpu_set_t allowed;
  return ::sched_getaffinity(0, sizeof allowed, &allowed) == 0
             ? CPU_COUNT(&allowed)
             : static_cast<int>(::sysconf(_SC_NPROCESSORS_ONLN));
}

uint64_t largest_cpu_cache() {
  uint64_t largest = 0;
  for (int level = 0; level < 8; ++level) {
    std::ifstream file("/sys/devices/system/cpu/cpu0/cache/index" + std::to_string(level) + "/size");
    if (uint64_t kibibytes = 0; file >> kibibytes) largest = std::max(largest, kibibytes * 1024);
  }
  return largest;
}

std::optional<uint64_t> peak_resident_bytes() { return bytes_in("/proc/self/status", "VmHWM"); }

std::optional<uint64_t> private_bytes() {
  std::optional<uint64_t> bytes = bytes_in("/proc/self/status", "VmData");
#if defined(__GLIBC__) && __GLIBC__ * 100 + __GLIBC_MINOR__ >= 233
  if (bytes) *bytes -= std::min<uint64_t>(*bytes, ::mallinfo2().fordblks);
#endif
  return bytes;
}

int running_threads() {
  int running = 0;
  DIR* const tasks = ::opendir("/proc/self/task");
  if (tasks == nullptr) return running;
  while (const dirent* task = ::readdir(tasks)) {
    if (task->d_name[0] == '.') continue;
    std::string status;
    std::getline(std::ifstream(std::string("/proc/self/task/") + task->d_name + "/stat"), status);
    if (status.find(") R ") != std::string::npos) ++running;
  }
  ::closedir(tasks);
  return running;
}

}  // namespace tapibench::os
