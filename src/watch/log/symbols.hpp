#pragma once

#include "core/os/debug_info.hpp"
#include "watch/log/log.hpp"

namespace tapibench::watch {

/// Turns the addresses in a site's definition into names and lines.
class Symbols {
 public:
  /// `definition` is the texts of a kSiteEvent.
  Site site_of(std::string_view definition);

 private:
  os::DebugInfo debug_info_;
};

}  // namespace tapibench::watch
