#pragma once

#include "cli/report/page.hpp"
#include "result/verification.hpp"

namespace tapibench::report {

/// The verdict and what it covers, the floor, and each fault.
void add_verification(Page& page, const result::Verification& verification);

}  // namespace tapibench::report
