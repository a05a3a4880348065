#include "harness/device/host.hpp"

#include <algorithm>
#include <limits>
#include <opencv2/core/utility.hpp>
#include <sstream>

#include "core/base/files.hpp"
#include "core/os/library.hpp"
#include "core/os/system.hpp"
#include "harness/device/system_files.hpp"

namespace tapibench::device {
namespace {

std::optional<std::string> governors() {
  Names found;
  for (const std::string& path :
       SystemFiles().matching("/sys/devices/system/cpu/cpu*/cpufreq/scaling_governor")) {
    const std::string name = SystemFiles().read(path);
    if (!name.empty()) add_once(found, name);
  }
  return found.empty() ? std::nullopt : std::optional(join(found, ","));
}

}  // namespace

std::optional<std::string> build_type_of(const std::string& information, const std::string& library) {
  std::string type = value_of(information, "Configuration").value_or("");
  // One configuration of Visual Studio's lists them all, and a Debug library's name has a d after the
  // version.
  if (type.find(' ') != std::string::npos) {
    const std::string stem = lower(stem_of(library));
    const size_t digit = stem.find_last_of("0123456789");
    const bool is_opencv = stem.find("opencv_") != std::string::npos && digit != std::string::npos;
    type = !is_opencv ? "" : stem.substr(digit + 1) == "d" ? "Debug" : "Release";
  }
  return type.empty() ? std::nullopt : std::optional(type);
}

Host describe_host() {
  const os::Machine machine = os::machine();
  Host host;
  host.name = machine.name;
  host.os = machine.system;
  host.architecture = machine.architecture;
  host.cpu = machine.cpu ? trim(*machine.cpu) : SystemFiles().cpu_name();
  host.cores = os::usable_cores();
  host.governor = governors();
  host.devfreq = SystemFiles().devfreq();
  host.memory_bytes = os::memory().total;
  return host;
}

OpenCv describe_opencv() {
  const std::string& build = cv::getBuildInformation();
  OpenCv opencv;
  opencv.version = cv::getVersionString();
  opencv.build_type = build_type_of(build, os::library_at(&build));
  opencv.threads = cv::getNumThreads();
  opencv.parallel_framework = value_of(build, "Parallel framework");
  opencv.simd = cv::getCPUFeaturesLine();
  opencv.opencl = value_of(build, "OpenCL").value_or("").rfind("YES", 0) == 0;
  return opencv;
}

uint64_t available_memory() {
  const os::Memory memory = os::memory();
  uint64_t bytes = memory.available.value_or(memory.total.value_or(UINT64_MAX));
  const auto limit = SystemFiles().memory_limit();
  if (limit && *limit < static_cast<double>(bytes)) bytes = static_cast<uint64_t>(*limit);
  // A 32-bit process has 3 GiB of addresses, of which libraries and a GPU's mappings take a good part.
  constexpr uint64_t kAddressableBytes = sizeof(void*) == 4 ? uint64_t{2} << 30 : UINT64_MAX;
  return std::min(bytes, kAddressableBytes);
}

}  // namespace tapibench::device
