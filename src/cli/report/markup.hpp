#pragma once

#include <string>

namespace tapibench::report {

/// Text that stays text in XML and HTML, also inside quotes.
std::string escaped(const std::string& raw);

}  // namespace tapibench::report
