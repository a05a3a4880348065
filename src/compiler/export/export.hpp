#pragma once

#include "compiler/program.hpp"
#include "compiler/schedule/schedule.hpp"
#include "pipeline/spec/case.hpp"

namespace tapibench::compiler {

/// All that an exported header is made from.
struct Export {
  const spec::Case& pipeline;
  const Program& program;             ///< A fused one.
  std::vector<cv::Mat> first_frames;  ///< Of each input.
  std::string class_name;
  std::string schedule_note;  ///< One sentence on how the schedule was chosen.
};

/// The pipeline's name in CamelCase.
std::string default_class_name(const std::string& pipeline_name);
/// Whether C++ would take it as a class's name beside OpenCV's headers.
bool is_class_name(const std::string& name);

/// One C++11 header that needs only OpenCV.
std::string emit_header(const Export& source);

}  // namespace tapibench::compiler
