#pragma once

#include <string_view>

// What can be told of a function of OpenCV's from its mangled name.
namespace tapibench::cvtap {

/// Whether it works on pixels, and does not only handle an image's header or start a matrix expression.
bool does_work(std::string_view symbol);
/// A made-up source path, by which the log knows a call that reads, shows or waits. Empty for any other.
const char* io_path_of(std::string_view symbol);

}  // namespace tapibench::cvtap
