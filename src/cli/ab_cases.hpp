#pragma once

#include <vector>

#include "pipeline/spec/load.hpp"

namespace tapibench::cli {

/// One side's cases: of a pipeline, of a folder of them, or those that saved results were measured on.
std::vector<spec::Case> load_side(const std::string& path, const spec::Overrides& overrides);

/// For each of BASE's cases, the place of its counterpart among NEW's, or their count if it has none.
std::vector<size_t> match_cases(const std::vector<spec::Case>& base, const std::vector<spec::Case>& fresh,
                                bool are_folders);

}  // namespace tapibench::cli
