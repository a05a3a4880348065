#pragma once

// What a recording holds of a frame, and what it does not.

#include "watch/record/take.hpp"

namespace tapibench::watch {

/// "Covers N% of a frame's OpenCV time", and so on.
std::string coverage_text(const Log& log, const Take& take);
/// What is left out, each line once, and what else the user should know of the series.
Names notes_on(const Log& log, const Take& take, const Selection& selection);
/// A sentence that names the lines in which a frame spends most time while each call has kernels; nothing if
/// that is the whole frame.
std::optional<std::string> best_region(const Log& log, const Take& take,
                                       const std::function<bool(const std::string& op)>& has_kernels);

}  // namespace tapibench::watch
