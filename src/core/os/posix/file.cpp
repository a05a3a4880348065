#include "core/os/file.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <cstdio>
#include <cstdlib>

#include "core/os/paths.hpp"
#include "core/os/posix/check.hpp"

namespace tapibench::os {
namespace {

int fd(const File& file) { return static_cast<int>(file.handle()); }

int flags_for(File::Mode mode) {
  constexpr std::array kFlags = {O_RDONLY, O_RDONLY | O_NONBLOCK,     O_WRONLY,
                                 O_RDWR,   O_RDWR | O_CREAT | O_EXCL, O_WRONLY | O_CREAT | O_APPEND};
  return kFlags.at(static_cast<size_t>(mode)) | O_CLOEXEC;
}

void* map(size_t size, int flags, int file, uint64_t offset) {
  void* const data = ::mmap(nullptr, size, PROT_READ | PROT_WRITE, flags, file, static_cast<off_t>(offset));
  if (data == MAP_FAILED) fail();
  return data;
}

}  // namespace

File::File(const std::string& path, Mode mode)
    : handle_(checked([&] { return ::open(path.c_str(), flags_for(mode), 0666); })) {}

File::~File() {
  if (*this) ::close(fd(*this));
}

File File::anonymous() {
  File file;
#ifdef SYS_memfd_create
  constexpr unsigned kCloseOnExec = 1;  // MFD_CLOEXEC, which old C libraries lack.
  file = File(::syscall(SYS_memfd_create, "tapibench", kCloseOnExec));
#endif
  if (!file) {
    std::string name = temporary_folder() + "/tapibench-XXXXXX";
    file = File(::mkostemp(name.data(), O_CLOEXEC));
    if (!file) throw std::system_error(errno, std::generic_category(), "cannot create " + name);
    ::unlink(name.c_str());
  }
  ::fcntl(fd(file), F_SETFL, O_APPEND);
  return file;
}

File File::inherited(Handle handle) {
  checked([&] { return ::fcntl(static_cast<int>(handle), F_SETFD, FD_CLOEXEC); });
  return File(handle);
}

uint64_t File::size() const {
  struct stat info {};
  checked([&] { return ::fstat(fd(*this), &info); });
  return static_cast<uint64_t>(info.st_size);
}

void File::write(std::string_view bytes) const {
  while (!bytes.empty())
    bytes.remove_prefix(checked([&] { return ::write(fd(*this), bytes.data(), bytes.size()); }));
}

size_t File::read(void* into, size_t size) const {
  return checked([&] { return ::read(fd(*this), into, size); });
}

void File::read_at(uint64_t offset, void* into, size_t size) const {
  for (size_t done = 0; done < size;) {
    const size_t got = checked([&] {
      return ::pread(fd(*this), static_cast<char*>(into) + done, size - done,
                     static_cast<off_t>(offset + done));
    });
    if (got == 0) fail(EIO);
    done += got;
  }
}

std::optional<size_t> File::await(void* into, size_t size, std::optional<int> wait_ms) const {
  pollfd wanted{fd(*this), POLLIN, 0};
  if (wait_ms && ::poll(&wanted, 1, *wait_ms) <= 0) return std::nullopt;
  return read(into, size);
}

void File::clear() const {
  checked([&] { return ::ftruncate(fd(*this), 0); });
}

void File::reserve(uint64_t offset, size_t size) const {
  rlimit limit{};
  // Meeting this limit sends a signal, which would end the program.
  if (::getrlimit(RLIMIT_FSIZE, &limit) != 0 || limit.rlim_cur < offset + size) fail(EFBIG);
  if (const int error = ::posix_fallocate(fd(*this), static_cast<off_t>(offset), static_cast<off_t>(size)))
    fail(error);
}

bool File::try_lock() const { return ::flock(fd(*this), LOCK_EX | LOCK_NB) == 0; }

void File::flush() const {
  if (::fsync(fd(*this)) != 0 && errno != EINVAL) fail();
}

Pipe::Pipe() {
  std::array<int, 2> ends{};
  checked([&] { return ::pipe2(ends.data(), O_CLOEXEC); });
  reader = File(ends[0]);
  writer = File(ends[1]);
}

Mapping::Mapping(size_t size) : data_(map(size, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)), size_(size) {}

Mapping::Mapping(const File& file, uint64_t offset, size_t size)
    : data_(map(size, MAP_SHARED, fd(file), offset)), size_(size) {}

Mapping::~Mapping() {
  if (data_ != nullptr) ::munmap(data_, size_);
}

void rename(const std::string& from, const std::string& to) {
  checked([&] { return std::rename(from.c_str(), to.c_str()); });
}

uint64_t free_bytes(const std::string& folder) {
  struct statvfs disk {};
  checked([&] { return ::statvfs(folder.c_str(), &disk); });
  return uint64_t{disk.f_bavail} * disk.f_frsize;
}

}  // namespace tapibench::os
