#include "result/findings.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <sstream>

#include "core/base/units.hpp"
#include "result/json.hpp"

namespace tapibench::result {

std::string describe_slow_startup(double ms) {
  return fmt::format(
      "Loading OpenCL and making a context take {} in each process. Do it early, in a thread of its own, or "
      "keep the process alive. Remove the OpenCL drivers that you do not "
      "use (on Linux, from /etc/OpenCL/vendors), and on NVIDIA turn persistence mode on.",
      format_ms(ms));
}

std::string first_error(const std::string& log) {
  constexpr size_t kLongest = 160;
  std::istringstream lines(log);
  for (std::string line; std::getline(lines, line);) {
    if (lower(line).find("error") != std::string::npos) return trim(line).substr(0, kLongest);
  }
  return log.substr(0, std::min(log.find('\n'), kLongest));
}

bool lacks_memory(const Failure& failure) {
  return failure.call == Failure::Call::kAllocation || failure.error == "CL_MEM_OBJECT_ALLOCATION_FAILURE";
}

std::map<std::string, Plain> evidence_of(const Failure& failure, const std::optional<device::Info>& device) {
  std::map<std::string, Plain> evidence = {{"error", failure.error},
                                           {"count", static_cast<double>(failure.count)}};
  if (failure.kernel) evidence["kernel"] = *failure.kernel;
  if (failure.log) evidence["log"] = *failure.log;
  if (failure.bytes) evidence["bytes"] = static_cast<double>(*failure.bytes);
  if (failure.local_size.empty()) return evidence;
  evidence["local_size"] = size_text(failure.local_size);
  if (failure.work_group_limit)
    evidence["kernel_work_group_limit"] = static_cast<double>(*failure.work_group_limit);
  if (device) evidence["device_work_group_limit"] = static_cast<double>(device->max_work_group_size);
  return evidence;
}

std::string describe(const NearbyCall& call) {
  const std::string value = plain_text(call.value);
  if (call.parameter == kInputType || call.parameter == kInputSize) return "an input of " + value;
  return call.parameter + (call.is_largest ? " up to " : ": ") + value;
}

std::string describe_no_way(const Nearby& nearby, const std::string& whole) {
  const std::string remedy = "Keep it on Mat, at one end of the " + whole + " if you can.";
  if (nearby.tried == 0) return remedy;
  return fmt::format("It stayed on the CPU in {} with one thing changed. {}", counted(nearby.tried, "call"),
                     remedy);
}

std::string code_of(const Failure& failure) {
  return lacks_memory(failure)                   ? "allocation-failed"
         : failure.call == Failure::Call::kBuild ? "kernel-build-failed"
                                                 : "kernel-launch-failed";
}

std::string describe(const Failure& failure, const std::optional<device::Info>& device) {
  switch (failure.call) {
    case Failure::Call::kBuild:
      return fmt::format("the program of {} did not build ({}: {})", failure.kernel.value_or("a kernel"),
                         failure.error, first_error(failure.log.value_or("")));
    case Failure::Call::kAllocation:
      return fmt::format("allocating {} failed with {}",
                         failure.bytes ? format_bytes(static_cast<double>(*failure.bytes)) : "an image",
                         failure.error);
    case Failure::Call::kLaunch:
      break;
    default:
      return fmt::format("a {} failed with {}", name_of(failure.call), failure.error);
  }
  Names limits;
  if (device) limits.push_back(fmt::format("the device's limit is {}", device->max_work_group_size));
  if (failure.work_group_limit)
    limits.push_back(fmt::format("this kernel's is {}", *failure.work_group_limit));
  const std::string group =
      fmt::format(" (it asked for a work-group of {}{}{})", size_text(failure.local_size),
                  limits.empty() ? "" : "; ", join(limits, ", and "));
  return fmt::format("the kernel {} failed with {}{}", failure.kernel.value_or(""), failure.error,
                     failure.local_size.empty() ? "" : group);
}

}  // namespace tapibench::result
