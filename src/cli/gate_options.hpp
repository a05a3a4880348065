#pragma once

#include "cli/format_options.hpp"

namespace tapibench::cli {

/// What `compare` and `ab` share.
struct GateOptions {
  static constexpr double kDefaultThreshold = 0.1;

  double threshold = kDefaultThreshold;
  std::string fail_on;
  FormatOptions<analysis::Comparison> output{report::comparison_formats()};

  /// `own` and these.
  std::vector<Option> declare(std::vector<Option> own);
  int exit_code(const analysis::Comparison& comparison) const;
};

}  // namespace tapibench::cli
