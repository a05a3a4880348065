#pragma once

#include "cli/command.hpp"

namespace tapibench::cli {

/// In roff.
std::string manual_page(const std::vector<Command::Declaration>& commands);

}  // namespace tapibench::cli
