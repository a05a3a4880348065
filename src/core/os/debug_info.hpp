#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace tapibench::os {

struct Frame {
  std::string function;  ///< Empty if it is unknown.
  std::optional<std::string> file;
  std::optional<int> line;
};

/// Turns addresses in programs and libraries into names and lines.
class DebugInfo {
 public:
  /// At least one. Innermost first, since functions may be inlined there.
  std::vector<Frame> frames_at(const std::string& path, uint64_t address);

 private:
  struct Module;

  std::map<std::string, std::shared_ptr<Module>> modules_;
};

std::string demangled(const char* symbol);

}  // namespace tapibench::os
