#pragma once

// What a recording holds of a frame, and what it does not.

#include "watch/record/recording.hpp"

namespace tapibench::watch {

/// "Covers N% of a frame's OpenCV time", and so on.
std::string coverage_text(const Log& log, const SeriesTrace& trace);
/// What is left out, each line once, and what else the user should know of the series.
Names notes_on(const Log& log, const SeriesTrace& trace, const Recording& recording,
               const Selection& selection);
/// A sentence that names the lines in which a frame spends most time while each call works on whole pictures;
/// nothing if that is the whole frame.
std::optional<std::string> best_region(const Log& log, const SeriesTrace& trace);

}  // namespace tapibench::watch
