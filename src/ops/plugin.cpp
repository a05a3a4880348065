#include <dlfcn.h>

#include <algorithm>
#include <map>
#include <mutex>
#include <stdexcept>

#include "tapibench/base/files.hpp"
#include "tapibench/ops/op.hpp"

namespace tapibench::ops {

std::string plugin_name(const std::string& module) { return "libtapibench-" + module + ".so"; }

std::string missing_module(const std::string& module) {
  return "needs OpenCV's " + module + " module, which was not built in; install libopencv-" + module +
         "-dev and build tapibench again";
}

const Op& runnable(const Op& op) {
  if (op.module.empty()) return op;
  static std::mutex mutex;
  static std::map<std::string, const std::vector<Op>*> loaded;
  const std::lock_guard lock(mutex);
  const std::vector<Op>*& bound = loaded[op.module];
  if (bound == nullptr) {
    const std::string path = find_companion(plugin_name(op.module));
    if (path.empty()) throw std::runtime_error(missing_module(op.module));
    void* const library = ::dlopen(path.c_str(), RTLD_NOW);
    void* const entry = library != nullptr ? ::dlsym(library, "tapibench_module_ops") : nullptr;
    if (entry == nullptr)
      throw std::runtime_error("OpenCV's " + op.module + " module cannot be loaded: " + ::dlerror());
    bound = reinterpret_cast<const std::vector<Op>* (*)()>(entry)();
  }
  const auto found =
      std::find_if(bound->begin(), bound->end(), [&](const Op& other) { return other.name == op.name; });
  if (found == bound->end()) throw std::runtime_error(plugin_name(op.module) + " is of another release");
  return *found;
}

}  // namespace tapibench::ops
