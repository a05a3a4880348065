#include "core/os/paths.hpp"

#include <fnmatch.h>
#include <sys/stat.h>
#include <unistd.h>

#include <climits>
#include <cstdlib>

#include "core/os/environment.hpp"
#include "core/os/posix/check.hpp"

namespace tapibench::os {

Kind kind_of(const std::string& path) {
  struct stat info {};
  if (::stat(path.c_str(), &info) == 0)
    return S_ISREG(info.st_mode) ? Kind::kRegular : S_ISFIFO(info.st_mode) ? Kind::kPipe : Kind::kOther;
  if (errno != ENOENT) fail();
  return Kind::kMissing;
}

bool is_same_file(const std::string& a, const std::string& b) {
  struct stat first {};
  struct stat second {};
  return ::stat(a.c_str(), &first) == 0 && ::stat(b.c_str(), &second) == 0 && first.st_dev == second.st_dev &&
         first.st_ino == second.st_ino;
}

bool matches(const std::string& pattern, const std::string& name) {
  return ::fnmatch(pattern.c_str(), name.c_str(), 0) == 0;
}

std::string program_path() {
  std::string path(PATH_MAX, '\0');
  path.resize(checked([&] { return ::readlink("/proc/self/exe", path.data(), path.size()); }));
  return path;
}

std::string temporary_folder() { return variable("TMPDIR").value_or("/tmp"); }

std::optional<std::string> cache_folder() {
  if (auto chosen = variable("XDG_CACHE_HOME")) return chosen;
  const auto home = variable("HOME");
  return home ? std::optional(*home + "/.cache") : std::nullopt;
}

// On a board /tmp is often memory.
std::string scratch_parent() {
  return variable("TMPDIR").value_or(::access("/var/tmp", W_OK) == 0 ? "/var/tmp" : "/tmp");
}

std::string make_private_folder() {
  const std::string parent = scratch_parent();
  std::string path = parent + "/tapibench-XXXXXX";
  if (::mkdtemp(path.data()) == nullptr)
    throw std::system_error(errno, std::generic_category(), "cannot make a folder in " + parent);
  return path;
}

}  // namespace tapibench::os
