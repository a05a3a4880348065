#pragma once

#include "cli/report/page.hpp"
#include "result/result.hpp"

namespace tapibench::report {

/// The tables of --streams and --soak, if a lane has them.
void add_long_runs(Page& page, const result::Case& measured);

}  // namespace tapibench::report
