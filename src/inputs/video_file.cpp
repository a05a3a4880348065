#include "video_file.hpp"

#include <dlfcn.h>

#include <filesystem>

#include "tapibench/base/error.hpp"
#include "tapibench/base/files.hpp"
#include "tapibench/ops/op.hpp"

namespace tapibench::inputs {

double read_video(const std::string& path, const TakeFrame& take) {
  std::error_code error;
  if (!std::filesystem::is_regular_file(path, error))
    throw InputError(path + ": cannot read it: " + (error ? error.message() : "it is no plain file"));
  const std::string plugin = find_companion(ops::plugin_name("videoio"));
  if (plugin.empty()) throw InputError(path + ": a video " + ops::missing_module("videoio"));
  void* const library = ::dlopen(plugin.c_str(), RTLD_NOW);
  void* const entry = library != nullptr ? ::dlsym(library, "tapibench_read_video") : nullptr;
  if (entry == nullptr)
    throw InputError(std::string("OpenCV's videoio module cannot be loaded: ") + ::dlerror());
  bool has_frames = false;
  const double claimed = reinterpret_cast<ReadVideo*>(entry)(path, [&](const cv::Mat& frame) {
    has_frames = true;
    return take(frame);
  });
  if (!has_frames)
    throw InputError(path +
                     ": OpenCV decodes no frame of it: it is truncated or damaged, no video, or in a codec "
                     "that this OpenCV lacks");
  return claimed;
}

}  // namespace tapibench::inputs
