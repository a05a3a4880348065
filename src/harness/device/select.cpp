#include "harness/device/select.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/base/error.hpp"

namespace tapibench::device {

std::optional<Info> select(const Survey& survey, const std::string& wanted) {
  const std::string word = lower(wanted);
  if (word == "cpu") return std::nullopt;
  const bool is_index = word.find_first_not_of("0123456789") == std::string::npos;
  const auto matches = [&](const Info& device) {
    if (word == "auto") return true;
    if (word == "gpu") return device.type == Type::kGpu;
    if (word == "opencl-cpu") return device.type == Type::kCpu;
    if (is_index) return parse_number(word) == device.index;
    return lower(device.name + "\n" + device.platform).find(word) != std::string::npos;
  };
  const Info* best = nullptr;
  Names present;
  for (const Info& device : survey.devices) {
    present.push_back(fmt::format("\n  {}: {}{}", device.index, device.label(),
                                  device.problem ? ": " + *device.problem : ""));
    if (!matches(device) || device.problem) continue;
    if (best == nullptr || (best->type != Type::kGpu && device.type == Type::kGpu)) best = &device;
  }
  if (best != nullptr) return *best;
  if (word == "auto") return std::nullopt;
  const std::string what =
      word == "gpu" ? "no usable OpenCL GPU" : "no usable OpenCL device matches '" + wanted + "'";
  if (present.empty()) throw DeviceMissing(what + ": " + survey.problem.value_or("there is none"));
  throw DeviceMissing(fmt::format("{}. The devices are:{}\nChoose one with --device INDEX{}.", what,
                                  join(present, ""),
                                  word == "gpu" ? ", or install the OpenCL driver of the GPU's vendor" : ""));
}

}  // namespace tapibench::device
