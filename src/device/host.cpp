#include <sched.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <algorithm>
#include <limits>
#include <opencv2/core/utility.hpp>
#include <sstream>

#include "tapibench/base/files.hpp"
#include "tapibench/device/info.hpp"
#include "tapibench/device/system_files.hpp"

namespace tapibench::device {
namespace {

std::optional<uint64_t> meminfo_bytes(const std::string& key) {
  const std::string value = value_of(read_system_file("/proc/meminfo"), key).value_or("");
  const auto kibibytes = parse_number(value.substr(0, value.find(' ')));
  return kibibytes ? std::optional(static_cast<uint64_t>(*kibibytes) * 1024) : std::nullopt;
}

std::optional<std::string> governors() {
  Names found;
  for (long cpu = 0; cpu < ::sysconf(_SC_NPROCESSORS_CONF); ++cpu) {
    const std::string name =
        read_system_file("/sys/devices/system/cpu/cpu" + std::to_string(cpu) + "/cpufreq/scaling_governor");
    if (!name.empty() && !contains(found, name)) found.push_back(name);
  }
  return found.empty() ? std::nullopt : std::optional(join(found, ","));
}

}  // namespace

int usable_cores() {
  cpu_set_t allowed;
  return ::sched_getaffinity(0, sizeof allowed, &allowed) == 0
             ? CPU_COUNT(&allowed)
             : static_cast<int>(::sysconf(_SC_NPROCESSORS_ONLN));
}

Host describe_host() {
  utsname system{};
  ::uname(&system);
  Host host;
  host.name = system.nodename;
  host.os = std::string(system.sysname) + " " + system.release;
  host.architecture = system.machine;
  host.cpu = SystemFiles().cpu_name();
  host.cores = usable_cores();
  host.governor = governors();
  host.devfreq = SystemFiles().devfreq();
  host.memory_bytes = meminfo_bytes("MemTotal");
  return host;
}

OpenCv describe_opencv() {
  const std::string& build = cv::getBuildInformation();
  OpenCv opencv;
  opencv.version = cv::getVersionString();
  opencv.build_type = value_of(build, "Configuration");
  if (opencv.build_type == "") opencv.build_type.reset();
  opencv.threads = cv::getNumThreads();
  opencv.parallel_framework = value_of(build, "Parallel framework");
  opencv.simd = cv::getCPUFeaturesLine();
  opencv.opencl = value_of(build, "OpenCL").value_or("").rfind("YES", 0) == 0;
  return opencv;
}

uint64_t available_memory() {
  uint64_t bytes = meminfo_bytes("MemAvailable").value_or(meminfo_bytes("MemTotal").value_or(UINT64_MAX));
  const auto limit = SystemFiles().memory_limit();
  if (limit && *limit < static_cast<double>(bytes)) bytes = static_cast<uint64_t>(*limit);
  // A 32-bit process has 3 GiB of addresses, of which libraries and a GPU's mappings take a good part.
  constexpr uint64_t kAddressableBytes = sizeof(void*) == 4 ? uint64_t{2} << 30 : UINT64_MAX;
  return std::min(bytes, kAddressableBytes);
}

}  // namespace tapibench::device
