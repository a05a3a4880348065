#include "watch/binding/staging_area.hpp"

namespace tapibench::binding {

namespace {

size_t bytes_of(const Crossing& crossing) { return crossing.on_host.row_bytes * crossing.on_host.count; }

}  // namespace

StagingArea::StagingArea(Context& context) : context_(context), shares_memory_(context.shares_memory()) {}

void StagingArea::move(const Crossing& crossing) {
  const size_t bytes = bytes_of(crossing);
  if (shares_memory_ || runtime::StagingChoice::is_too_small(bytes) ||
      PinnedArray::holds(crossing.on_host.data))
    return move(crossing, false);
  std::unique_lock lock(choosing_);
  // A transfer may be repeated, so it is its own trial.
  const bool is_staged =
      (crossing.is_upload ? uploads_ : downloads_).stages(bytes, [&](bool is_trial_staged) {
        move(crossing, is_trial_staged);
      });
  lock.unlock();
  move(crossing, is_staged);
}

void StagingArea::move(const Crossing& crossing, bool is_staged) {
  const runtime::StagingCopy::Rows& rows = crossing.on_host;
  if (!is_staged) {
    crossing.queue(rows.data, rows.step, 0, rows.count);
    return crossing.finish();
  }
  std::unique_ptr<PinnedArray> pinned = borrow(bytes_of(crossing));
  char* const staged = static_cast<char*>(pinned->data());
  runtime::StagingCopy copy(
      rows, staged, [&](int threads, const std::function<void()>& work) { helpers_.share(threads, work); });
  const auto queue = [&](int first, int end) { crossing.queue(staged, rows.row_bytes, first, end); };
  try {
    if (crossing.is_upload) {
      copy.upload(queue);
      crossing.finish();
    } else {
      copy.download([&](int first, int end) {
        queue(first, end);
        crossing.finish();
      });
    }
  } catch (const std::exception&) {
    crossing.finish();  // The pinned memory must outlast what was queued.
    throw;
  }
  const std::lock_guard lock(borrowing_);
  idle_.push_back(std::move(pinned));
}

std::unique_ptr<PinnedArray> StagingArea::borrow(size_t bytes) {
  std::unique_ptr<PinnedArray> pinned;
  std::unique_lock lock(borrowing_);
  if (!idle_.empty()) {
    pinned = std::move(idle_.back());
    idle_.pop_back();
  }
  lock.unlock();
  if (pinned && pinned->bytes() >= bytes) return pinned;
  return std::make_unique<PinnedArray>(context_, bytes, PinnedArray::Owner::kLibrary);
}

}  // namespace tapibench::binding
