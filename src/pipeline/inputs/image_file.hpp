#pragma once

#include <opencv2/core/mat.hpp>
#include <optional>
#include <string>

#include "pipeline/inputs/levels.hpp"
#include "pipeline/spec/case.hpp"

namespace tapibench::inputs {

struct ImageFile {
  cv::Mat image;
  cv::Size picture_size;       ///< Differs from the Mat's for NV12.
  std::string how;             ///< What the file held, and what was done to it.
  Levels levels;               ///< What was taken for black and white in the file.
  bool has_own_white = false;  ///< The file states a maximum that is not its depth's.
  std::optional<std::string> warning;
};

/// Decodes an image, turns it upright, and converts it to the input's type if it has one. A cv::FileStorage
/// file gives its matrix.
ImageFile read_image(const std::string& path, const spec::Input& input, uint64_t most_bytes);
ImageFile from_video_frame(const cv::Mat& frame, const spec::Input& input);

}  // namespace tapibench::inputs
