#include "watch/tap/log_sink.hpp"

#include <atomic>
#include <cerrno>
#include <system_error>

#include "core/os/environment.hpp"
#include "core/os/thread.hpp"
#include "watch/tap/record.hpp"

namespace tapibench::tap {

LogSink::LogSink() : folder_(os::variable(kLogVariable).value_or("")) {
  if (!wanted()) return;
  static LogSink* const self = this;  // There is only one.
  os::around_fork([] { self->mutex_.lock(); }, [] { self->mutex_.unlock(); },
                  [] {
                    self->path_.clear();
                    self->used_ = kChunkBytes;
                    self->chunks_ = 0;
                    self->mutex_.unlock();
                  });
}

// No descriptor is kept, since programs close the ones that they do not know.
bool LogSink::map_next_chunk() {
  const bool is_new = path_.empty();
  if (is_new) path_ = folder_ + "/" + std::to_string(os::process_id()) + "-" + std::to_string(os::now_ns());
  try {
    const os::File file(path_, is_new ? os::File::Mode::kCreate : os::File::Mode::kUpdate);
    const uint64_t offset = uint64_t{chunks_++} * kChunkBytes;
    // The log never takes more than it leaves free.
    if (os::free_bytes(folder_) <= offset + kChunkBytes) return false;
    file.reserve(offset, kChunkBytes);
    chunk_ = os::Mapping(file, offset, kChunkBytes);
  } catch (const std::system_error&) {
    return false;
  }
  used_ = 0;
  return true;
}

void LogSink::stop() {
  stopped_ = true;
  chunk_ = {};
  try {
    os::rename(path_, path_ + kCutShort);
  } catch (const std::system_error&) {
    return;  // It was never made.
  }
}

void LogSink::append(uint32_t type, int32_t thread, std::string_view head, std::string_view tail) {
  const size_t size = head.size() + tail.size();
  if (!wanted() || padded_size(size) > kChunkBytes) return;
  const std::lock_guard lock(mutex_);
  if (!stopped_ && used_ + padded_size(size) > kChunkBytes) {
    const int error = errno;
    if (!map_next_chunk()) stop();
    errno = error;
  }
  if (stopped_) return;
  auto* header = reinterpret_cast<EventHeader*>(static_cast<char*>(chunk_.data()) + used_);
  auto* payload = reinterpret_cast<char*>(header + 1);
  tail.copy(payload + head.copy(payload, head.size()), tail.size());
  header->type = type;
  header->thread = thread;
  std::atomic_signal_fence(std::memory_order_release);  // A crash must find no size without its event.
  header->size = static_cast<uint32_t>(size);
  used_ += padded_size(size);
}

}  // namespace tapibench::tap
