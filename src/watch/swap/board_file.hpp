#pragma once

#include <mutex>

#include "core/os/file.hpp"
#include "watch/swap/board.hpp"

namespace tapibench::accelerate {

/// A process's board, in a file that grows with it. Any thread may use it.
class BoardFile {
 public:
  /// Throws std::system_error.
  explicit BoardFile(const std::string& folder);

  Board& board() const { return *static_cast<Board*>(mapping_.data()); }
  /// Null if there is no room.
  Board::Row* add_row();

 private:
  std::string path_;
  os::Mapping mapping_;
  std::mutex mutex_;
};

}  // namespace tapibench::accelerate
