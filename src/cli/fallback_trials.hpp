#pragma once

#include "cli/watched.hpp"

namespace tapibench::cli {

/// Tries a program's calls that fell back, on the device that it used, as `run` tries a stage's.
class FallbackTrials {
 public:
  FallbackTrials(const Watched& program, Context& context);

  /// As a watch::FallbackTrial. It gives nothing if the trial fails, or once the user has interrupted one.
  std::optional<result::Nearby> operator()(const spec::Node& pipeline);

 private:
  const Watched& program_;
  Console& console_;
  driver::Driver driver_;
  std::optional<device::Info> device_;
};

}  // namespace tapibench::cli
