#pragma once

#include <stdexcept>

#include "pipeline/spec/case.hpp"
#include "watch/record/scaling.hpp"
#include "watch/record/series_trace.hpp"

namespace tapibench::watch {

/// A series of calls as a pipeline.
struct Recording {
  struct Input {
    enum class Role { kEachFrame, kConstant, kState };

    std::string name;
    Role role = Role::kEachFrame;
    size_t slot = 0;  ///< Of an input of each frame.
    spec::Node size;  ///< If it follows `$size`; else null.
    cv::Mat pixels;   ///< Of a constant, or at a state's start.
  };
  struct Argument {
    std::string name;
    spec::ArgumentType type = spec::ArgumentType::kReal;
    size_t slot = 0;
    size_t element = 0;  ///< For a real: which of the slot's numbers it is.
    bool is_rect_of_view = false;
    bool follows_size = false;
  };
  struct Line {
    std::string comment;
    spec::Node stage;  ///< Null for a call that is left out.
    size_t site = 0;
    std::optional<size_t>
        call;  ///< The flow's call that it makes, if it is no view or copy of the recording's own.
    bool has_history = false;  ///< It follows from an object that remembers earlier frames.
    bool is_paste = false;  ///< The stage before it has done the call's work, which this puts in its place.
  };

  Scaling scaling;  ///< Its frame is the first input, whose size is the default of the parameter `size`.
  std::vector<Input> inputs;
  std::vector<Argument> arguments;
  std::vector<Line> once;
  std::vector<Line> lines;
  Names outputs;
  bool uses_umat = false;
  std::set<size_t> lost_primers;  ///< The sites of the calls that prepare a model, and could not be stages.

  size_t stages() const;
  /// Whether a frame's results depend on the frames before it.
  bool has_memory() const;
};

/// A call that has turned out to be no stage. The series must be taken again without it.
struct LeftOut : std::runtime_error {
  LeftOut(size_t its_site, const std::string& why) : std::runtime_error(why), site(its_site) {}
  size_t site;
};

/// Whether this frame's inputs, constants and states were all kept.
bool can_start_at(const SeriesTrace& trace, const Frame& frame);
/// The pipeline whose states start as they are in the frame `start`. If that is the program's first, what the
/// program made before it is made by `once` stages. Throws LeftOut.
Recording make_recording(const Log& log, const SeriesTrace& trace, const Frame& start);

/// The frames whose inputs, and those whose arguments, a file has.
struct Samples {
  std::vector<const Frame*> of_inputs;
  std::vector<const Frame*> of_arguments;
  bool is_draft = false;  ///< Its pixels are then written raw, which is quicker.
};
/// Writes the pipeline to `path`, after the lines of `heading`, and its inputs into a folder beside it.
/// Returns its stages' sites by line.
std::map<int, size_t> write_recording(const Log& log, const SeriesTrace& trace, const Recording& recording,
                                      const Samples& samples, const Names& heading, const std::string& path);
/// "a/b.yaml" has "a/b_inputs".
std::string input_folder_of(const std::string& path);

}  // namespace tapibench::watch
