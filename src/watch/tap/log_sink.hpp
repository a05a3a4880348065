#pragma once

#include <mutex>
#include <string>

#include "core/os/file.hpp"
#include "watch/tap/log.hpp"

namespace tapibench::tap {

/// Writes this process's log. If that fails, the program goes on untraced. Any thread may call it.
class LogSink {
 public:
  LogSink();
  bool wanted() const { return !folder_.empty(); }
  void append(uint32_t type, int32_t thread, std::string_view head, std::string_view tail);

 private:
  bool map_next_chunk();
  void stop();

  std::string folder_;
  std::mutex mutex_;
  std::string path_;
  os::Mapping chunk_;
  size_t used_ = kChunkBytes;
  size_t chunks_ = 0;
  bool stopped_ = false;
};

}  // namespace tapibench::tap
