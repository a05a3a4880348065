#pragma once

#include "watch/record/flow.hpp"
#include "watch/record/series.hpp"

namespace tapibench::watch {

/// A pipeline repeats at most so many calls that prepare a background model.
constexpr size_t kMostPrimers = cvtap::kProvenFrames;

/// All that a whole run shows of one series of calls.
struct SeriesTrace {
  /// A call of a frame that is a stage or is left out.
  struct Place {
    size_t outer = 0;
    std::optional<size_t> call;  ///< Among the flow's, if it is a stage.
    double ms = 0;
  };
  /// Over the series' frames.
  struct Tally {
    uint64_t calls = 0;
    double ms = 0;
    std::string why_left_out;
  };
  /// The program's own code has overwritten or copied what `writer` made, between the calls `after` and
  /// `reader`.
  struct Change {
    size_t writer = 0;
    size_t after = 0;
    size_t reader = 0;

    bool operator<(const Change& other) const {
      return std::tie(reader, writer, after) < std::tie(other.reader, other.writer, other.after);
    }
  };

  Subject subject;
  Series series;
  std::optional<Flow> flow;
  std::vector<Frame> frames;             ///< The first and the last of those whose pixels were kept.
  std::map<uint64_t, StageCall> makers;  ///< By a result's identity: the calls before the second frame.
  std::vector<Place> places;             ///< Of one frame, in order.
  /// The calls, before the loop, that give a picture to an object that remembers it.
  std::vector<StageCall> primers;
  std::set<size_t> in_other_series;  ///< The sites of the stages of the other frames.
  Tally covered;
  std::map<size_t, Tally> left_out;    ///< By the site that the program wrote.
  std::map<Change, uint64_t> changes;  ///< With how many frames have each.
};

/// Reads the log until no further call has to be left out; those that do are added to the selection. Throws
/// InputError if there is nothing to record.
SeriesTrace trace_series(Log& log, Frames& frames, Selection& selection, const Subject& subject,
                         std::optional<int> wanted);

}  // namespace tapibench::watch
