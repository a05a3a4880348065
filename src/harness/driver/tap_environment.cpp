#include "harness/driver/tap_environment.hpp"

#include "core/base/files.hpp"
#include "core/os/platform.hpp"
#include "watch/tap/record.hpp"

namespace tapibench::driver {

std::string required_companion(const std::string& library) {
  std::string path = find_companion(library);
  if (path.empty()) throw InputError(library + " is missing; keep it beside tapibench");
  return path;
}

void prepend(os::Environment& environment, const char* key, const std::string& entry) {
  std::string& list = environment[key];
  list = list.empty() ? entry : entry + os::platform().list_separator + list;
}

void preload(os::Environment& environment, const std::string& library) {
  const os::Platform& system = os::platform();
  if (system.preload == nullptr || library.find(system.list_separator) != std::string::npos) return;
  const bool has_space = library.find(' ') != std::string::npos;  // The list would be split there.
  if (has_space) prepend(environment, system.library_path, folder_of(library));
  prepend(environment, system.preload, has_space ? name_of_file(library) : library);
}

void attach_python(os::Environment& environment) {
  if (const std::string python = find_companion("python"); !python.empty())
    prepend(environment, "PYTHONPATH", python);
}

bool attach_tap(os::Environment& environment) {
  const std::string tap = find_companion(library_name(tap::kLibrary));
  if (tap.empty()) return false;
  std::string& runtime = environment["OPENCV_OPENCL_RUNTIME"];
  if (runtime == "disabled") return true;
  if (stem_of(runtime) != stem_of(tap)) environment[tap::kRuntimeVariable] = runtime;
  runtime = tap;
  if (os::platform().has_code_pages) {  // OpenCV could misread the folder.
    prepend(environment, os::platform().library_path, native_path(folder_of(tap)));
    runtime = name_of_file(tap);
  }

  // An OpenCV that links OpenCL directly ignores its variable, and only a preloaded library comes before it.
  preload(environment, tap);
  return true;
}

}  // namespace tapibench::driver
