#pragma once

#include <string>

#include "watch/cvtap/argument.hpp"

namespace tapibench::cvtap {

/// Appends an argument's Value, without pixels. Nothing is added for one of which nothing can be said.
void describe(const Argument& argument, Value value, std::string& into);
/// Adds the cl_mem of each UMat that it holds.
void add_handles(const Argument& argument, Handles& into);
/// Logs its Values with their pixels, for a recording.
void record(const Argument& argument, Value value, Reading reading);

}  // namespace tapibench::cvtap
