#pragma once

#include <cstdint>
#include <optional>

#include "core/base/text.hpp"

namespace tapibench::result {

constexpr const char* kAccelerationSchema = "tapibench.accelerate/1";

// Two of the reasons that a site may have.
constexpr const char* kNoDevice = "OpenCV uses no OpenCL device";
constexpr const char* kSlowerAsAWhole = "whole frames were slower with the swaps";

enum class SwapStatus { kSwapped, kSlower, kUncovered, kDiffers, kFailed };
inline const Names& names_of(SwapStatus /*status*/) {
  static const Names names = {"swapped", "slower", "uncovered", "differs", "failed"};
  return names;
}

/// The calls from one line of a program that came to one end.
struct AcceleratedSite {
  std::string function;
  std::optional<std::string> file;
  std::optional<int> line;
  std::optional<std::string> caller;
  std::string input;  ///< "UMat 1280x720 8UC3", at its first call.
  uint64_t calls = 0;
  uint64_t swapped_calls = 0;  ///< Those in which a generated kernel ran.
  SwapStatus status = SwapStatus::kUncovered;
  std::optional<std::string> reason;
  std::optional<double> before_ms;  ///< With `after_ms`, of one call, with its waits and transfers.
  std::optional<double> after_ms;
  bool umat_differs = false;  ///< OpenCV's own call on UMat was seen to be beyond its tolerance of Mat's.
};

struct Acceleration {
  std::string schema = kAccelerationSchema;
  Names command;
  int exit_code = 0;
  std::optional<std::string> device;
  /// What the swapped calls gained, less what the checks and trials cost. Null if a swapped site was not
  /// timed.
  std::optional<double> saved_ms;
  std::optional<double> frame_before_ms;  ///< With `frame_after_ms`, as they were timed by turns.
  std::optional<double> frame_after_ms;
  bool pinned_mats = false;  ///< Large Mats were given pinned memory.
  Names notes;
  std::vector<AcceleratedSite> sites;
};

std::string to_json(const Acceleration& acceleration);

}  // namespace tapibench::result
