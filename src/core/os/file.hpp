#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

// Paths are UTF-8. Every failure is a std::system_error.
namespace tapibench::os {

/// An open file, pipe or device. A child process gets it only if it is handed over.
class File {
 public:
  using Handle = intptr_t;
  enum class Mode {
    kRead,
    kReadAtOnce,  ///< A pipe's writer is not waited for.
    kWrite,       ///< One that exists, from its start.
    kUpdate,      ///< The same, and for reading too.
    kCreate,      ///< For both. It fails with `file_exists` if the name is taken.
    kAppend       ///< It is created if need be.
  };

  File() = default;
  explicit File(Handle handle) : handle_(handle) {}
  File(const std::string& path, Mode mode);
  File(File&& other) noexcept : handle_(std::exchange(other.handle_, -1)) {}
  File& operator=(File&& other) noexcept {
    std::swap(handle_, other.handle_);
    return *this;
  }
  ~File();

  /// A file without a name, in memory as far as the system allows. It goes when its last user does.
  static File anonymous();
  /// One that this process's parent handed over.
  static File inherited(Handle handle);

  /// A child that is handed the file knows it by the same one.
  Handle handle() const { return handle_; }
  explicit operator bool() const { return handle_ != -1; }
  uint64_t size() const;

  void write(std::string_view bytes) const;
  /// The next bytes, up to `size` of them. None at the end.
  size_t read(void* into, size_t size) const;
  /// Exactly `size` bytes.
  void read_at(uint64_t offset, void* into, size_t size) const;
  /// For a Pipe's reader: as `read`, but nothing if `wait_ms` pass first. Without those it waits for ever.
  std::optional<size_t> await(void* into, size_t size, std::optional<int> wait_ms = {}) const;
  /// Its last `most` bytes.
  std::string tail(size_t most = SIZE_MAX) const {
    const uint64_t whole = size();
    std::string text(whole < most ? static_cast<size_t>(whole) : most, '\0');
    read_at(whole - text.size(), text.data(), text.size());
    return text;
  }

  /// Empties an anonymous file, which others may go on writing.
  void clear() const;
  /// Extends it with disk space of its own, so that writing there cannot fail.
  void reserve(uint64_t offset, size_t size) const;
  /// Whether it got the file's one lock, which it keeps until it is closed or its process ends.
  bool try_lock() const;
  /// Returns once it is on the disk.
  void flush() const;

 private:
  Handle handle_ = -1;
};

struct Pipe {
  Pipe();

  File reader;
  File writer;
};

/// Memory for reading and writing that is not the heap's.
class Mapping {
 public:
  Mapping() = default;
  /// Of its own.
  explicit Mapping(size_t size);
  /// A part of a file, which others who map it see. The file may then be closed.
  Mapping(const File& file, uint64_t offset, size_t size);
  Mapping(Mapping&& other) noexcept : data_(std::exchange(other.data_, nullptr)), size_(other.size_) {}
  Mapping& operator=(Mapping&& other) noexcept {
    std::swap(data_, other.data_);
    std::swap(size_, other.size_);
    return *this;
  }
  ~Mapping();

  void* data() const { return data_; }

 private:
  void* data_ = nullptr;
  size_t size_ = 0;
};

/// Replaces `to`, if there is one, in one step.
void rename(const std::string& from, const std::string& to);
uint64_t free_bytes(const std::string& folder);

}  // namespace tapibench::os
