#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>

namespace tapibench {

/// Owns a file descriptor.
class Descriptor {
 public:
  Descriptor() = default;
  explicit Descriptor(int fd) : fd_(fd) {}
  Descriptor(Descriptor&& other) noexcept : fd_(std::exchange(other.fd_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(fd_, other.fd_);
    return *this;
  }
  ~Descriptor();

  int get() const { return fd_; }
  explicit operator bool() const { return fd_ >= 0; }

 private:
  int fd_ = -1;
};

/// A file without a name, in memory where the kernel allows it. It goes when its last user does.
Descriptor anonymous_file();
/// The same, in the temporary folder.
Descriptor temporary_file();
uint64_t file_size(int fd);
/// These throw std::system_error unless every byte is moved.
void write_all(int fd, std::string_view bytes);
void read_at(int fd, uint64_t offset, void* into, size_t size);
/// The last `most` bytes of an open file.
std::string read_tail(int fd, size_t most = SIZE_MAX);

}  // namespace tapibench
