#pragma once

#include "tapibench/report/page.hpp"
#include "tapibench/result/profile.hpp"

namespace tapibench::report {

void add_profile(Page& page, const result::Profile& profile);

}  // namespace tapibench::report
