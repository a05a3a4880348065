#pragma once

#include <memory>

#include "cli/command.hpp"

namespace tapibench::cli {

/// Fills in the command that `arguments` ask for, and returns it; or prints the help or the version, and
/// returns null. Throws InputError.
Command* parse(Names arguments, const std::vector<std::unique_ptr<Command>>& commands, Console& console);

}  // namespace tapibench::cli
