#pragma once

#include <vector>

#include "core/base/files.hpp"
#include "core/os/environment.hpp"
#include "core/os/library.hpp"
#include "harness/measure/cuda_watch.hpp"

namespace tapibench::measure {

/// Null unless the tap is OpenCV's runtime, or CUDA is watched.
inline const tap::Control* find_tap() {
  if (cuda_watch() != nullptr) return cuda_watch();
  const std::string runtime = os::variable("OPENCV_OPENCL_RUNTIME").value_or("");
  if (name_of_file(runtime) != library_name(tap::kLibrary)) return nullptr;
  const std::optional<os::Library> library = os::Library::try_to_load(runtime);
  return library ? library->find<const tap::Control*>(tap::kControlSymbol) : nullptr;
}

/// What the tap has recorded since it was last asked.
inline std::vector<tap::Record> take_records(const tap::Control& tap) {
  std::vector<tap::Record> records;
  tap.drain([](void* into, const tap::Record& record,
               std::string_view /*log*/) { static_cast<decltype(records)*>(into)->push_back(record); },
            &records);
  return records;
}

}  // namespace tapibench::measure
