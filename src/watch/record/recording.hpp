#pragma once

#include <map>
#include <opencv2/core/mat.hpp>
#include <string>
#include <vector>

#include "pipeline/spec/node.hpp"
#include "watch/record/take.hpp"

namespace tapibench::watch {

/// A program's frame as a pipeline, with what the program computed in it.
struct Recording {
  struct Input {
    std::string name;
    cv::Mat pixels;
    bool is_resident = false;
    bool is_state = false;
  };
  struct Line {
    std::string comment;
    spec::Node stage;  ///< Null for a call that is left out.
    size_t site = 0;
  };
  struct Expected {
    cv::Mat content;
    bool is_list = false;
    bool has_history = false;  ///< It follows from an object that remembers frames before this one.
  };

  std::vector<Input> inputs;
  std::vector<Line> lines;
  Names outputs;
  std::map<std::string, Expected> expected;  ///< By buffer, at the frame's end.
  Names notes;
  bool uses_umat = false;

  size_t stages() const;
};

/// `refused` has, by site, why a call may not become a stage.
Recording make_recording(const Log& log, const Take& take, const std::map<size_t, std::string>& refused);

/// Writes the pipeline to `path`, and its inputs into a folder beside it. Returns its stages' sites by line.
std::map<int, size_t> write_recording(const Recording& recording, const std::string& path,
                                      const std::string& description);
/// "a/b.yaml" has "a/b_inputs".
std::string input_folder_of(const std::string& path);

/// Says, in a sentence or two, how a replay's buffers compare with the program's.
std::string compare_replay(const Recording& recording, const std::map<std::string, cv::Mat>& replayed);

}  // namespace tapibench::watch
