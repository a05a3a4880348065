#pragma once

#include "pipeline/inputs/image_file.hpp"

namespace tapibench::inputs {

/// Whether the name is that of a cv::FileStorage file.
bool is_matrix_file(const std::string& path);
/// The matrix under the input's `key`; or else under its name, or the only one. Its values are not scaled.
ImageFile read_matrix(const std::string& path, const spec::Input& input);

}  // namespace tapibench::inputs
