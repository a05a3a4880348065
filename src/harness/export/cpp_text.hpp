#pragma once

#include <functional>
#include <opencv2/core/mat.hpp>

#include "pipeline/spec/case.hpp"

namespace tapibench::exporter {

// Values and calls as C++. A user's text only gets there through `identifier`, `comment` and escaped string
// literals.

/// Letters, digits and single underscores, from a letter on. It may still be a keyword, so add a suffix.
std::string identifier(const std::string& text);
/// What is safe after `//`: one line of printable ASCII that cannot join the next.
std::string comment(const std::string& text);
std::string double_text(double value);
/// With commas between, and in lines.
std::string list_text(const std::vector<double>& values);
/// "CV_8UC3".
std::string type_text(int type);
/// An expression that makes this cv::Mat.
std::string matrix_text(const cv::Mat& content);
/// A std::string expression, in pieces that every compiler takes. The text is none of the user's, and
/// `delimiter` says what it is.
std::string string_text(const std::string& source, const std::string& delimiter);

/// The std::vector that a buffer on the host is, and its member of Lists if it is a list.
std::string vector_type(ops::Holds holds);
std::string list_member(ops::Holds holds);

/// How a call's text names things.
struct CallNames {
  std::function<std::string(int buffer, bool stays_on_host)> read;  ///< An image, or a std::vector.
  std::function<ops::Holds(int buffer)> holds;
  std::function<bool(int buffer)> is_one_number;
  Names results;
  std::string kept;
};
/// A double. A side is an element of the variable `sides`.
std::string formula_text(const ops::Formula& formula, const CallNames& names);
/// A stage's statements.
Names call_lines(const spec::Stage& stage, const CallNames& names);

}  // namespace tapibench::exporter
