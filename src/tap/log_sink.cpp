#include "log_sink.hpp"

#include <fcntl.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstdlib>

#include "tapibench/tap/record.hpp"

namespace tapibench::tap {

LogSink::LogSink() {
  if (const char* folder = std::getenv(kLogVariable)) folder_ = folder;
  if (!wanted()) return;
  static LogSink* const self = this;  // There is only one.
  ::pthread_atfork([] { self->mutex_.lock(); }, [] { self->mutex_.unlock(); },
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
  if (is_new) path_ = folder_ + "/" + std::to_string(::getpid()) + "-XXXXXX";
  const int file = is_new ? ::mkostemp(path_.data(), O_CLOEXEC) : ::open(path_.c_str(), O_RDWR | O_CLOEXEC);
  if (file < 0) return false;
  const auto offset = static_cast<off_t>(chunks_++ * kChunkBytes);
  struct statvfs disk {};
  rlimit limit{};
  // The log never takes more than it leaves free, nor meets a limit whose signal would end the program.
  const bool fits = ::fstatvfs(file, &disk) == 0 &&
                    uint64_t{disk.f_bavail} * disk.f_frsize > chunks_ * kChunkBytes &&
                    ::getrlimit(RLIMIT_FSIZE, &limit) == 0 && limit.rlim_cur >= chunks_ * kChunkBytes &&
                    ::posix_fallocate(file, offset, kChunkBytes) == 0;
  void* const chunk =
      fits ? ::mmap(nullptr, kChunkBytes, PROT_READ | PROT_WRITE, MAP_SHARED, file, offset) : MAP_FAILED;
  ::close(file);
  if (chunk == MAP_FAILED) {
    std::rename(path_.c_str(), (path_ + kCutShort).c_str());
    return false;
  }
  if (chunk_ != nullptr) ::munmap(chunk_, kChunkBytes);
  chunk_ = static_cast<char*>(chunk);
  used_ = 0;
  return true;
}

void LogSink::append(uint32_t type, int32_t thread, std::string_view head, std::string_view tail) {
  const size_t size = head.size() + tail.size();
  if (!wanted() || padded_size(size) > kChunkBytes) return;
  const std::lock_guard lock(mutex_);
  if (!stopped_ && used_ + padded_size(size) > kChunkBytes) {
    const int error = errno;
    stopped_ = !map_next_chunk();
    errno = error;
  }
  if (stopped_) return;
  auto* header = reinterpret_cast<EventHeader*>(chunk_ + used_);
  auto* payload = reinterpret_cast<char*>(header + 1);
  tail.copy(payload + head.copy(payload, head.size()), tail.size());
  header->type = type;
  header->thread = thread;
  __atomic_store_n(&header->size, static_cast<uint32_t>(size), __ATOMIC_RELEASE);
  used_ += padded_size(size);
}

}  // namespace tapibench::tap
