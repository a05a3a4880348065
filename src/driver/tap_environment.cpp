#include "tapibench/driver/tap_environment.hpp"

#include "tapibench/base/files.hpp"
#include "tapibench/tap/record.hpp"

namespace tapibench::driver {

void prepend(Environment& environment, const char* key, const std::string& entry) {
  std::string& list = environment[key];
  list = list.empty() ? entry : entry + ":" + list;
}

void preload(Environment& environment, const std::string& library) {
  if (library.find(':') != std::string::npos) return;
  const bool has_space = library.find(' ') != std::string::npos;  // LD_PRELOAD would split there.
  if (has_space) prepend(environment, "LD_LIBRARY_PATH", folder_of(library));
  prepend(environment, "LD_PRELOAD", has_space ? library.substr(library.rfind('/') + 1) : library);
}

bool attach_tap(Environment& environment) {
  const std::string tap = find_companion(tap::kLibrary);
  if (tap.empty()) return false;
  std::string& runtime = environment["OPENCV_OPENCL_RUNTIME"];
  if (runtime == "disabled") return true;
  if (stem_of(runtime) != stem_of(tap)) environment[tap::kRuntimeVariable] = runtime;
  runtime = tap;

  // An OpenCV that links OpenCL directly ignores its variable, and only a preloaded library comes before it.
  preload(environment, tap);
  return true;
}

}  // namespace tapibench::driver
