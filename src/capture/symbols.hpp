#pragma once

#include <map>
#include <memory>

#include "tapibench/capture/log.hpp"

namespace tapibench::capture {

/// Turns the addresses in a site's definition into names and lines.
class Log::Symbols {
 public:
  /// `texts` are those of a kSiteEvent.
  Site site_of(const Names& texts);

 private:
  struct Frame {
    std::string function;
    std::optional<std::string> file;
    std::optional<int> line;

    bool is_opencv() const;
  };
  struct Module;

  /// Innermost first, since functions may be inlined there.
  std::vector<Frame> frames_at(const std::string& path, uint64_t address);

  std::map<std::string, std::shared_ptr<Module>> modules_;
};

}  // namespace tapibench::capture
