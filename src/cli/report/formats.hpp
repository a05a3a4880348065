#pragma once

#include "harness/analysis/compare.hpp"
#include "result/result.hpp"

namespace tapibench::report {

using Results = std::vector<result::Result>;

template <class Subject>
struct Format {
  const char* name;
  const char* extension;  ///< Of the files that get this format, unless another is asked for.
  std::string (*write)(const Subject&);
  std::string (*write_verbosely)(const Subject&) = write;
};

/// The first of each is the default.
const std::vector<Format<Results>>& result_formats();
const std::vector<Format<analysis::Comparison>>& comparison_formats();

}  // namespace tapibench::report
