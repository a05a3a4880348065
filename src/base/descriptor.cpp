#include "tapibench/base/descriptor.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <filesystem>
#include <system_error>

namespace tapibench {

Descriptor::~Descriptor() {
  if (fd_ >= 0) ::close(fd_);
}

Descriptor anonymous_file() {
#ifdef SYS_memfd_create
  constexpr unsigned kCloseOnExec = 1;  // MFD_CLOEXEC, which old C libraries lack.
  Descriptor memory(static_cast<int>(::syscall(SYS_memfd_create, "tapibench", kCloseOnExec)));
  if (memory) return memory;
#endif
  return temporary_file();
}

Descriptor temporary_file() {
  std::string name = (std::filesystem::temp_directory_path() / "tapibench-XXXXXX").string();
  Descriptor file(::mkostemp(name.data(), O_CLOEXEC));
  if (!file) throw std::system_error(errno, std::generic_category(), "cannot create " + name);
  ::unlink(name.c_str());
  return file;
}

uint64_t file_size(int fd) {
  struct stat info {};
  if (::fstat(fd, &info) != 0) throw std::system_error(errno, std::generic_category());
  return static_cast<uint64_t>(info.st_size);
}

void write_all(int fd, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t written = ::write(fd, bytes.data(), bytes.size());
    if (written < 0 && errno != EINTR) throw std::system_error(errno, std::generic_category());
    if (written > 0) bytes.remove_prefix(static_cast<size_t>(written));
  }
}

void read_at(int fd, uint64_t offset, void* into, size_t size) {
  for (size_t done = 0; done < size;) {
    const ssize_t got =
        ::pread(fd, static_cast<char*>(into) + done, size - done, static_cast<off_t>(offset + done));
    if (got < 0 && errno == EINTR) continue;
    if (got <= 0) throw std::system_error(got == 0 ? EIO : errno, std::generic_category());
    done += static_cast<size_t>(got);
  }
}

std::string read_tail(int fd, size_t most) {
  const uint64_t size = file_size(fd);
  std::string text(static_cast<size_t>(std::min<uint64_t>(size, most)), '\0');
  read_at(fd, size - text.size(), text.data(), text.size());
  return text;
}

}  // namespace tapibench
