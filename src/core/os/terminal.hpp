#pragma once

#include <optional>

#include "core/os/file.hpp"

namespace tapibench::os {

struct Streams {
  File out;
  File error;
};

/// Takes standard output for the caller. Whatever else prints there then goes to standard error.
Streams take_streams();
/// Its width, if this is a terminal that follows escape sequences.
std::optional<size_t> terminal_columns(const File& stream);
/// Has the C library write standard output out as it goes.
void print_promptly();

}  // namespace tapibench::os
