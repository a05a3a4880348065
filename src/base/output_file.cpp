#include "tapibench/base/output_file.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <system_error>

#include "tapibench/base/error.hpp"
#include "tapibench/base/files.hpp"

namespace tapibench {

OutputFile::OutputFile(const std::string& path) : path_(path), target_(path) {
  struct stat info {};
  const bool exists = ::stat(path.c_str(), &info) == 0;
  if (path.empty() || (!exists && errno != ENOENT)) fail(errno);
  if (exists && !S_ISREG(info.st_mode)) {
    file_ = Descriptor(::open(path.c_str(), O_WRONLY | O_CLOEXEC));
    if (!file_) fail(errno);
    return;
  }
  if (exists) {
    if (::access(path.c_str(), W_OK) != 0) fail(errno);
    const std::unique_ptr<char, void (*)(void*)> real(::realpath(path.c_str(), nullptr), std::free);
    if (real) target_ = real.get();
  }
  for (int attempt = 0; !file_; ++attempt) {
    const std::string name = fmt::format("{}/.tapibench-{}-{}.tmp", folder_of(target_), ::getpid(), attempt);
    file_ = Descriptor(::open(name.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666));
    if (!file_ && errno != EEXIST) fail(errno);
    temporary_ = name;
  }
  if (exists) ::fchmod(file_.get(), info.st_mode & 0777);
}

OutputFile::~OutputFile() {
  if (!temporary_.empty()) ::unlink(temporary_.c_str());
}

void OutputFile::require_writable(const std::string& path) {
  struct stat info {};
  // Opening a named pipe now would hand its reader an empty file.
  if (::stat(path.c_str(), &info) == 0 && S_ISFIFO(info.st_mode)) return;
  OutputFile trial(path);
  if (!trial.temporary_.empty()) trial.write("\n");  // A full disk still lets an empty file be created.
}

void OutputFile::fail(int error) const {
  throw InputError(fmt::format("{}: cannot write it: {}", path_, std::strerror(error)));
}

void OutputFile::write(std::string_view bytes) {
  try {
    write_all(file_.get(), bytes);
  } catch (const std::system_error& error) {
    fail(error.code().value());
  }
}

void OutputFile::flush() {
  if (::fsync(file_.get()) != 0 && errno != EINVAL) fail(errno);
}

void OutputFile::commit() {
  if (temporary_.empty()) return;
  flush();
  if (std::rename(temporary_.c_str(), target_.c_str()) != 0) fail(errno);
  temporary_.clear();
}

std::string OutputFile::commit_as_new() {
  flush();
  const size_t dot = path_.rfind('.');
  for (int number = 1;; ++number) {
    target_ = number == 1 ? path_ : fmt::format("{}-{}{}", path_.substr(0, dot), number, path_.substr(dot));
    // Claiming the name and renaming over the claim works on FAT too, which has no hard links.
    if (Descriptor(::open(target_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666))) break;
    if (errno != EEXIST) fail(errno);
  }
  commit();
  return target_;
}

void write_file(const std::string& path, std::string_view bytes) {
  OutputFile file(path);
  file.write(bytes);
  file.commit();
}

}  // namespace tapibench
