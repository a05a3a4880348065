#pragma once

#include "core/os/debug_info.hpp"
#include "watch/log/log.hpp"

namespace tapibench::watch {

/// Turns the addresses in a site's definition into names and lines.
class Log::Symbols {
 public:
  /// `texts` are those of a kSiteEvent.
  Site site_of(const Names& texts);

 private:
  os::DebugInfo debug_info_;
};

}  // namespace tapibench::watch
