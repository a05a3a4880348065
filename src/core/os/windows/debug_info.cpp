#include "core/os/debug_info.hpp"

// No library can stand between a program and OpenCV here, so no log holds an address or a symbol.
namespace tapibench::os {

std::vector<Frame> DebugInfo::frames_at(const std::string& /*path*/, uint64_t /*address*/) { return {{}}; }

std::string demangled(const char* symbol) { return symbol != nullptr ? symbol : ""; }

}  // namespace tapibench::os
