#pragma once

#include <optional>
#include <stdexcept>

#include "pipeline/ops/op.hpp"
#include "pipeline/spec/node.hpp"
#include "watch/log/log.hpp"

namespace tapibench::watch {

// How a pipeline writes what a program passed.

/// Why a call cannot be a stage.
struct Inexpressible : std::runtime_error {
  using std::runtime_error::runtime_error;
};

spec::Node size_node(cv::Size size);
spec::Node rect_node(cv::Rect rect);
spec::Node stage_of(const std::string& op);
spec::Node copy_stage(const std::string& from, const std::string& to);
/// Text that a pipeline's parameters leave alone.
spec::Node literal_text(const std::string& text);
/// Text for a comment. A source file may be in any encoding, and a pipeline must be in one.
std::string plain_comment(const std::string& text);
/// A parameter's numbers or text; nothing if they are its default. Throws Inexpressible.
std::optional<spec::Node> literal_param(const ops::Op& op, const ops::Param& param, const Value& value);
/// A small matrix, as rows or as a structuring element; nothing if it is too large to read.
std::optional<spec::Node> literal_matrix(const cv::Mat& matrix, ops::Kind kind);
spec::Node literal_scalar(std::vector<double> numbers);
/// Of a column of contours, or the corners of one polygon. Throws Inexpressible.
spec::Node literal_polygons(const cv::Mat& corners);
/// The input that holds these pixels; nothing if it needs a file.
std::optional<spec::Node> literal_input(const cv::Mat& pixels);

}  // namespace tapibench::watch
