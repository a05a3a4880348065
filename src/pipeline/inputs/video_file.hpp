#pragma once

#include <functional>
#include <opencv2/core/mat.hpp>
#include <string>

namespace tapibench::inputs {

/// Gets each frame in turn, and says whether it wants another.
using TakeFrame = std::function<bool(const cv::Mat&)>;
/// What the videoio plug-in exports. It returns how many frames the file claims to have, or 0.
using ReadVideo = double(const std::string& path, const TakeFrame& take);

/// The same, after loading that plug-in. Throws InputError.
ReadVideo read_video;

}  // namespace tapibench::inputs
