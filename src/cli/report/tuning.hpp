#pragma once

#include "cli/report/page.hpp"
#include "harness/tune/search.hpp"

namespace tapibench::report {

/// The gain, each change that was kept with the way to apply it, and what else was tried.
void add_tuning(Page& page, const tune::Tuning& tuning);
/// From a run of the best pipeline on the umat and fused lanes.
void add_export_outlook(Page& page, const result::Case& measured);

}  // namespace tapibench::report
