#include "watch/swap/board_file.hpp"

#include <system_error>

#include "core/os/thread.hpp"

namespace tapibench::accelerate {

BoardFile::BoardFile(const std::string& folder)
    : path_(folder + "/" + std::to_string(os::process_id()) + "-" + std::to_string(os::now_ns()) +
            kBoardSuffix) {
  const os::File file(path_, os::File::Mode::kCreate);
  file.reserve(0, Board::bytes_with(0));
  mapping_ = {file, 0, sizeof(Board)};
}

Board::Row* BoardFile::add_row() {
  const std::lock_guard lock(mutex_);
  if (board().count == Board::kMostRows) board().is_full = true;
  try {
    if (!board().is_full)
      os::File(path_, os::File::Mode::kUpdate).reserve(0, Board::bytes_with(board().count + 1));
  } catch (const std::system_error&) {
    board().is_full = true;
  }
  return board().is_full ? nullptr : &board().rows[board().count++];
}

}  // namespace tapibench::accelerate
