#pragma once

// Numbers and sizes, as people and programs write them.

#include <optional>
#include <string>
#include <vector>

#include "core/base/text.hpp"
#include "pipeline/spec/arithmetic.hpp"

namespace tapibench::spec {

using Numbers = std::vector<double>;

/// The arguments of `Size(7, 7)`, `cv::Scalar::all(1)` or `(7, 7)`; of `CV_RGB(1, 2, 3)`, in BGR order.
std::optional<Numbers> call_arguments(const std::string& written);
std::optional<Numbers> width_by_height(const std::string& written);
/// "64 X 48" as "64x48", and nothing if `text` is not such a size.
std::optional<std::string> size_text(const std::string& text);
/// Without `cv::`, `cv2.` or `cv.`.
std::string without_namespace(std::string text);

/// The texts on either side of a size's x.
Names parts_around_x(const std::string& written);

}  // namespace tapibench::spec
