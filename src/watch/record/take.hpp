#pragma once

#include <optional>
#include <string>
#include <vector>

#include "watch/log/frames.hpp"

namespace tapibench::watch {

/// One call of a recorded frame.
struct Step {
  size_t site = 0;   ///< Of the wrapper that has its values.
  size_t outer = 0;  ///< Of the call as the program wrote it.
  int repeat = 0;    ///< How often the frame has come to this site before.
  bool is_recorded = false;
  std::vector<Value> values;
};

/// The calls that a recording is made from, all of one thread.
struct Take {
  int process = 0;
  std::vector<Step> setup;
  std::vector<Step> previous;  ///< The frame before, if its pixels were kept.
  std::vector<Step> frame;
  std::vector<Step> settings;  ///< The process's calls that make or set up an object, until the frame's end.
  std::string title;           ///< "frame 3 of 60", or "the whole run".
  Names notes;
};

/// Takes the `wanted` frame, or else an early one of the commonest kind. Throws InputError if there is none.
Take take_frame(Log& log, Frames& frames, std::optional<int> wanted);

}  // namespace tapibench::watch
