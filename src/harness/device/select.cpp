#include "harness/device/select.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/base/error.hpp"

namespace tapibench::device {

namespace {

/// `type` is a word of OPENCV_OPENCL_DEVICE, in lower case.
bool has_opencv_type(const Info& device, const std::string& type) {
  if (type == "all") return true;
  if (device.type == Type::kGpu) return type == "gpu" || type == (device.unified_memory ? "igpu" : "dgpu");
  return type == (device.type == Type::kCpu ? "cpu" : "accelerator");
}

}  // namespace

std::optional<Info> select(const Survey& survey, const std::string& wanted, std::optional<Api> preferred) {
  const std::string word = lower(wanted);
  if (word == "cpu") return std::nullopt;
  const bool is_index = word.find_first_not_of("0123456789") == std::string::npos;
  const auto matches = [&](const Info& device) {
    if (word == "auto") return true;
    if (word == "gpu") return device.type == Type::kGpu;
    if (word == "opencl-cpu") return device.type == Type::kCpu;
    if (word == "cuda") return device.is_cuda();
    if (std::string number = word; strip_prefix(number, "cuda:"))
      return device.is_cuda() && number == std::to_string(*device.cuda_index);
    if (is_index) return parse_number(word) == device.index;
    return lower(device.name + "\n" + device.platform).find(word) != std::string::npos;
  };
  const auto rank = [&](const Info& device) {
    return std::pair(device.api == preferred, device.type == Type::kGpu);
  };
  const Info* best = nullptr;
  Names present;
  for (const Info& device : survey.devices) {
    present.push_back(fmt::format("\n  {}: {}{}", device.index, device.label(),
                                  device.problem ? ": " + *device.problem : ""));
    if (!matches(device) || device.problem) continue;
    if (best == nullptr || rank(device) > rank(*best)) best = &device;
  }
  if (best != nullptr) return *best;
  if (word == "auto") return std::nullopt;
  const bool wants_cuda = word.rfind("cuda", 0) == 0;
  const std::string what = word == "gpu" ? "no usable GPU" : "no usable device matches '" + wanted + "'";
  if (survey.cuda_problem && wants_cuda) throw DeviceMissing(what + ": " + *survey.cuda_problem);
  if (present.empty()) throw DeviceMissing(what + ": " + survey.problem.value_or("there is none"));
  const bool has_gpu = std::any_of(survey.devices.begin(), survey.devices.end(),
                                   [](const Info& device) { return device.type == Type::kGpu; });
  throw DeviceMissing(
      fmt::format("{}. The devices are:{}\nChoose one with --device INDEX{}.", what, join(present, ""),
                  word == "gpu" && !has_gpu ? ", or install the OpenCL driver of the GPU's vendor" : ""));
}

std::optional<Info> select_as_opencv(const Survey& survey, const std::string& setting) {
  if (setting == "disabled") return std::nullopt;
  Names parts = split(setting, ':');
  parts.resize(3);
  const std::string& name = parts[2];
  const bool is_index = name.size() == 1 && name[0] >= '0' && name[0] <= '9';
  // Without a type it takes anything if there is an index, and else a GPU, or a CPU too if there is a
  // setting.
  const std::string by_default = is_index ? "all" : setting.empty() ? "gpu" : "gpu|cpu";
  std::vector<Info> found;
  for (const std::string& type : split(parts[1].empty() ? by_default : lower(parts[1]), '|')) {
    for (const Info& device : survey.devices) {
      const bool has_name = is_index || device.name.find(name) != std::string::npos;
      if (!device.is_cuda() && device.platform.find(parts[0]) != std::string::npos &&
          has_opencv_type(device, type) && has_name)
        found.push_back(device);
    }
  }
  const size_t index = is_index ? name[0] - '0' : 0;
  if (index < found.size() && !found[index].problem) return found[index];
  for (const Info& device : setting.empty() ? survey.devices : std::vector<Info>{}) {
    if (device.is_cuda() && device.problem) throw DeviceMissing(*device.problem);
    if (device.is_cuda()) return device;
  }
  if (survey.problem) throw DeviceMissing(*survey.problem);
  throw DeviceMissing(setting.empty() ? "there is no usable GPU"
                                      : "no usable OpenCL device matches OPENCV_OPENCL_DEVICE=" + setting);
}

}  // namespace tapibench::device
