#pragma once

#include "cli/report/page.hpp"
#include "result/profile.hpp"

namespace tapibench::report {

void add_profile(Page& page, const result::Profile& profile);
/// One page that needs nothing else: the program's source, with each line's figures and findings in the
/// margin.
std::string profile_html(const result::Profile& profile);
/// Text near the start of each such page.
constexpr const char* kProfileHtmlMark = R"(<meta name="generator" content="tapibench profile">)";

// What both of those say.

std::string profile_heading(const result::Profile& profile);
/// The indices of those that cost anything, the costliest first.
std::vector<size_t> sites_by_cost(const result::Profile& profile);
/// "1.20 ms a frame, 35% of the work".
std::string cost_text(const result::Profile& profile, double ms);
/// For a line that has no finding.
std::string general_advice(const result::ProfileSite& site);

}  // namespace tapibench::report
