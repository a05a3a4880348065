#include "tapibench/base/files.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <filesystem>
#include <system_error>

#include "tapibench/base/descriptor.hpp"
#include "tapibench/base/error.hpp"
#include "tapibench/base/units.hpp"

namespace tapibench {

namespace fs = std::filesystem;

constexpr std::array kCompanionFolders = {".", TAPIBENCH_BIN_TO_LIB, TAPIBENCH_BIN_TO_DATA};

std::string read_file(const std::string& path, size_t limit) {
  const auto unreadable = [&] { return InputError(path + ": cannot read it: " + std::strerror(errno)); };
  const auto too_large = [&] {
    return InputError(path + ": larger than the limit of " + format_bytes(static_cast<double>(limit)));
  };
  const Descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file) throw unreadable();
  if (file_size(file.get()) > limit) throw too_large();
  std::string bytes;
  std::array<char, 65536> chunk{};
  while (const ssize_t got = ::read(file.get(), chunk.data(), chunk.size())) {
    if (got < 0) throw unreadable();
    bytes.append(chunk.data(), static_cast<size_t>(got));
    if (bytes.size() > limit) throw too_large();
  }
  return bytes;
}

std::string read_system_file(const std::string& path) {
  try {
    return trim(read_file(path, size_t{1} << 22));
  } catch (const InputError&) {
    return {};
  }
}

bool path_exists(const std::string& path) { return ::access(path.c_str(), F_OK) == 0; }

bool is_same_file(const std::string& a, const std::string& b) {
  struct stat first {};
  struct stat second {};
  return ::stat(a.c_str(), &first) == 0 && ::stat(b.c_str(), &second) == 0 && first.st_dev == second.st_dev &&
         first.st_ino == second.st_ino;
}

std::string folder_of(const std::string& path) {
  const fs::path parent = fs::path(path).parent_path();
  return parent.empty() ? "." : parent.string();
}

std::string stem_of(const std::string& path) { return fs::path(path).stem().string(); }

std::string resolve_path(const std::string& folder, const std::string& path) {
  const fs::path whole = fs::absolute(fs::path(folder) / path);
  std::error_code error;
  const fs::path parent = fs::weakly_canonical(whole.parent_path(), error);
  return (error ? whole : parent / whole.filename()).string();
}

void make_folder(const std::string& path) {
  std::error_code error;
  fs::create_directories(path, error);
  if (error) throw InputError(path + ": cannot create the folder: " + error.message());
}

Names expand_folders(const Names& paths, const Names& extensions) {
  Names files;
  for (const std::string& path : paths) {
    std::error_code error;
    if (!fs::is_directory(path, error)) {
      files.push_back(path);
      continue;
    }
    Names found;
    for (const fs::directory_entry& entry : fs::directory_iterator(path, error)) {
      const bool hidden = entry.path().filename().string().front() == '.';
      if (!hidden && contains(extensions, lower(entry.path().extension().string()))) {
        found.push_back(entry.path().string());
      }
    }
    if (error) throw InputError(path + ": cannot read the folder: " + error.message());
    if (found.empty()) throw InputError(path + ": the folder holds no " + join(extensions, " or ") + " file");
    std::sort(found.begin(), found.end());
    files.insert(files.end(), found.begin(), found.end());
  }
  return files;
}

std::string program_folder() { return fs::read_symlink("/proc/self/exe").parent_path().string(); }

Names companions() {
  Names names;
  for (const char* folder : kCompanionFolders) {
    std::error_code error;
    for (const fs::directory_entry& entry : fs::directory_iterator(program_folder() + "/" + folder, error))
      names.push_back(entry.path().filename().string());
  }
  std::sort(names.begin(), names.end());
  return names;
}

std::string find_companion(const std::string& name) {
  for (const char* folder : kCompanionFolders) {
    std::string path = resolve_path(program_folder() + "/" + folder, name);
    if (path_exists(path)) return path;
  }
  return {};
}

}  // namespace tapibench
