#pragma once

#include "cli/report/page.hpp"
#include "result/result.hpp"

namespace tapibench::report {

/// Which lane is faster and by how much, with whatever would make that misleading; or why it is not known.
void add_answer(Page& page, const result::Result& run, const result::Case& measured);

/// A speed-up is never shown bare when it did not come from right work on the device.
std::string speedup_text(const result::Lane& lane, const std::optional<result::Speedup>& speedup);
std::string speedup_text(const result::Stage& stage);

}  // namespace tapibench::report
