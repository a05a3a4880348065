#include "pipeline/inputs/video_file.hpp"

#include "core/base/error.hpp"
#include "core/base/files.hpp"
#include "core/os/paths.hpp"
#include "pipeline/ops/op.hpp"

namespace tapibench::inputs {

double read_video(const std::string& path, const TakeFrame& take) {
  try {
    const os::Kind kind = os::kind_of(path);
    if (kind != os::Kind::kRegular)
      throw InputError(path + ": cannot read it: " +
                       (kind == os::Kind::kMissing ? "there is no such file" : "it is no plain file"));
  } catch (const std::system_error& error) {
    throw unreadable(path, error);
  }
  if (find_companion(library_name("videoio")).empty())
    throw InputError(path + ": a video " + ops::missing_module("videoio"));
  void* const entry = ops::module_entry("videoio", "tapibench_read_video");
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
