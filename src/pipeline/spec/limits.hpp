#pragma once

#include <cstddef>

/// What a pipeline may not exceed. Each is far above real use; docs/pipelines.md states them.
namespace tapibench::spec::limits {

constexpr size_t kFileBytes = 1000000;
constexpr size_t kNesting = 32;
constexpr size_t kValues = 250000;  ///< Once aliases and parameters are expanded.
constexpr size_t kExpandedBytes = 8000000;
constexpr size_t kStages = 1000;
constexpr size_t kInputs = 100;
constexpr size_t kArguments = 100;
constexpr size_t kParams = 100;
constexpr size_t kCases = 1000;
constexpr int kFrames = 1000;
constexpr double kPixels = 1 << 28;  ///< Of one image: 16384x16384.

}  // namespace tapibench::spec::limits
