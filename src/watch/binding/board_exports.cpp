// Where the Python package swaps calls for `accelerate`, it keeps the board through these. Their names and
// fields are those of swap/board.hpp.
#include <system_error>

#include "core/os/compiler.hpp"
#include "core/os/thread.hpp"
#include "watch/swap/board_file.hpp"
#include "watch/swap/judge.hpp"

namespace tapibench::binding {

using accelerate::Board;

/// It is never destroyed.
struct JudgedBoard {
  explicit JudgedBoard(const char* folder) : file(folder), judge(file.board(), os::now_ns) {}

  accelerate::BoardFile file;
  accelerate::Judge judge;
};

extern "C" {

/// Null if `tapibench` cannot be reached, as by a process that has outlived it.
TAPIBENCH_EXPORT JudgedBoard* tapibench_board(const char* folder) {
  try {
    return new JudgedBoard(folder);
  } catch (const std::system_error&) {
    return nullptr;
  }
}
TAPIBENCH_EXPORT void tapibench_name_device(JudgedBoard* board, const char* name) {
  board->file.board().device.set(name);
}

/// Null if there is no room.
TAPIBENCH_EXPORT Board::Row* tapibench_add_row(JudgedBoard* board, const char* place, size_t length,
                                               const char* input) {
  Board::Row* const row = board->file.add_row();
  if (row == nullptr) return nullptr;
  row->place.set({place, length});
  row->input.set(input);
  return row;
}
TAPIBENCH_EXPORT void tapibench_count_call(Board::Row* row) { ++row->calls; }
TAPIBENCH_EXPORT void tapibench_count_swap(Board::Row* row, bool has_gained, double trying_ms) {
  ++row->swapped_calls;
  if (has_gained) ++row->gaining_calls;
  row->trying_ns += static_cast<int64_t>(trying_ms * 1e6);
}
TAPIBENCH_EXPORT void tapibench_set_verdict(Board::Row* row, result::SwapStatus status, const char* reason,
                                            double before_ms, double after_ms, bool umat_differs) {
  row->status = status;
  row->reason.set(reason);
  row->before_ms = before_ms;
  row->after_ms = after_ms;
  row->umat_differs = umat_differs;
}

TAPIBENCH_EXPORT void tapibench_add_swapped(JudgedBoard* board, const Board::Row* row) {
  board->judge.add_swapped(*row);
}
TAPIBENCH_EXPORT bool tapibench_lets_swap(JudgedBoard* board, const Board::Row* row) {
  return board->judge.lets_swap(*row);
}
}

}  // namespace tapibench::binding
