#pragma once

#include <opencv2/core/mat.hpp>

#include "harness/python/segment.hpp"

namespace tapibench::python {

/// The text of a pipeline that does what these segments do, one after the other. `contents` has an image for
/// each of their inputs, which is empty if the pipeline is to generate it.
std::string pipeline_text(const std::string& name, const std::string& description,
                          const std::vector<Segment>& segments, const std::vector<cv::Mat>& contents);

}  // namespace tapibench::python
