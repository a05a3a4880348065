#pragma once

#include "compiler/compiler.hpp"
#include "harness/translate/case_graph.hpp"

namespace tapibench::exporter {

/// One of a class's programs. It is fused.
struct Variant {
  translate::Form form;
  std::shared_ptr<const translate::CaseGraph> graph;
  compiler::Compiler compiler;
  compiler::Schedule schedule;
  compiler::Compiled compiled;
};

/// Gives a schedule for a compiler, whose options it was asked for.
using ChooseSchedule = std::function<compiler::Schedule(const compiler::Compiler&)>;
Variant compile_variant(const spec::Case& pipeline, const spec::Shapes& shapes, const translate::Form& form,
                        const compiler::Options& options, const ChooseSchedule& choose);
/// The variant for inputs that are ROIs, with the options, the sizes and the placements of `like`; nothing if
/// no stage would read beyond one.
std::optional<Variant> variant_for_rois(const spec::Case& pipeline, const spec::Shapes& shapes,
                                        const Variant& like, const ChooseSchedule& choose);

/// All that an exported header is made from.
struct Export {
  const spec::Case& pipeline;  ///< It has a Sizing if the class takes any size.
  const spec::Shapes& shapes;
  /// For the case's own sizes; then for any, if the class takes them; then for ROIs, if they matter.
  std::vector<Variant> variants;
  std::vector<cv::Mat> first_frames;  ///< Of each input.
  std::string class_name;
  std::string schedule_note;  ///< How the schedules were chosen, and what was checked.

  bool is_cuda() const { return variants[0].schedule.traits.is_cuda; }
};

/// The images and the channels of an output that is a network's blob; nothing for any other.
std::optional<std::pair<int, int>> planes_of_blob(const spec::Case& pipeline, const spec::Shapes& shapes,
                                                  int output_buffer);

/// The pipeline's name in CamelCase.
std::string default_class_name(const std::string& pipeline_name);
/// Whether C++ would take it as a class's name beside OpenCV's headers.
bool is_class_name(const std::string& name);

/// One C++11 header that needs only OpenCV.
std::string emit_header(const Export& source);

}  // namespace tapibench::exporter
