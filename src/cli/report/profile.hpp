#pragma once

#include "cli/report/page.hpp"
#include "result/profile.hpp"

namespace tapibench::report {

void add_profile(Page& page, const result::Profile& profile);

}  // namespace tapibench::report
