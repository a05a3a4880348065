#pragma once

#include <exception>
#include <optional>
#include <string>

#include "harness/lanes/make.hpp"
#include "harness/measure/protocol.hpp"

namespace tapibench::measure {

/// Loads the plug-ins of the optional modules that the pipeline uses, so that no first call is billed for
/// that.
std::optional<Refusal> load_modules(const spec::Case& pipeline);

/// Runs the pipeline on Mat, to learn before any measuring whether OpenCV takes it and whether it fits in
/// memory.
std::optional<Refusal> try_pipeline(const spec::Case& pipeline, const lanes::Source& source,
                                    uint64_t most_bytes, Progress& progress, Report& report);

/// An exception's message on one line, without the paths of OpenCV's sources.
std::string describe(const std::exception& error);

}  // namespace tapibench::measure
