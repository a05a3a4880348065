#include "watch/tap/runtime.hpp"

#include "core/os/environment.hpp"
#include "core/os/library.hpp"
#include "core/os/platform.hpp"

namespace tapibench::tap {
namespace {

std::optional<os::Library> open_runtime() {
  if (const auto named = os::variable(runtime_variable())) return os::Library::try_to_load(*named);
  // A program that links OpenCL directly has it loaded already, under whatever name.
  if (const std::string linked = os::next_library_with("clGetPlatformIDs"); !linked.empty())
    return os::Library::try_to_load(linked);
  for (const char* name : os::platform().opencl_loaders) {
    if (auto library = os::Library::try_to_load(name)) return library;
  }
  return std::nullopt;
}

}  // namespace

void* find_real(const char* name) {
  static const std::optional<os::Library> library = open_runtime();
  return library ? library->find<void*>(name) : nullptr;
}

}  // namespace tapibench::tap
