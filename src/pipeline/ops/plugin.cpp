#include <algorithm>
#include <map>
#include <mutex>
#include <stdexcept>

#include "core/base/files.hpp"
#include "core/os/library.hpp"
#include "pipeline/ops/op.hpp"

namespace tapibench::ops {

std::string name_in_opencv_5(const std::string& module) {
  static const std::map<std::string, std::string> moved = {
      {"features2d", "features"}, {"objdetect", "xobjdetect"}, {"calib3d", "stereo"}};
  return moved.count(module) != 0 ? moved.at(module) : module;
}

std::string package_of(const std::string& module) {
  const std::string name = CV_VERSION_MAJOR >= 5 ? name_in_opencv_5(module) : module;
  return "libopencv-" + (name == "xobjdetect" ? "contrib" : name) + "-dev";
}

std::string missing_module(const std::string& module) {
  return "needs OpenCV's " + module + " module, which was not built in; install " + package_of(module) +
         " and build tapibench again";
}

void* module_entry(const std::string& module, const char* name) {
  const std::string path = find_companion(library_name(module));
  if (path.empty()) throw std::runtime_error(missing_module(module));
  try {
    if (void* const entry = os::Library(path).find<void*>(name)) return entry;
    throw std::runtime_error(path + " is of another release");
  } catch (const std::runtime_error& error) {
    throw std::runtime_error("OpenCV's " + module + " module cannot be loaded: " + error.what());
  }
}

const Op& runnable(const Op& op) {
  if (op.module.empty()) return op;
  static std::mutex mutex;
  static std::map<std::string, const std::vector<Op>*> loaded;
  const std::lock_guard lock(mutex);
  const std::vector<Op>*& bound = loaded[op.module];
  if (bound == nullptr) {
    const auto entry =
        reinterpret_cast<const std::vector<Op>* (*)()>(module_entry(op.module, "tapibench_module_ops"));
    bound = entry();
  }
  const auto found =
      std::find_if(bound->begin(), bound->end(), [&](const Op& other) { return other.name == op.name; });
  if (found == bound->end()) throw std::runtime_error(library_name(op.module) + " is of another release");
  return *found;
}

}  // namespace tapibench::ops
