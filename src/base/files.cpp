#include "tapibench/base/files.hpp"

#include <algorithm>
#include <array>
#include <filesystem>
#include <system_error>

#include "tapibench/base/error.hpp"
#include "tapibench/base/units.hpp"
#include "tapibench/os/file.hpp"
#include "tapibench/os/paths.hpp"
#include "tapibench/os/platform.hpp"

namespace tapibench {

namespace fs = std::filesystem;

constexpr std::array kCompanionFolders = {".", TAPIBENCH_BIN_TO_LIB, TAPIBENCH_BIN_TO_DATA};

InputError unreadable(const std::string& path, const std::system_error& error) {
  return InputError(path + ": cannot read it: " + error.code().message());
}

std::string read_file(const std::string& path, size_t limit) {
  const auto too_large = [&] {
    return InputError(path + ": larger than the limit of " + format_bytes(static_cast<double>(limit)));
  };
  std::string bytes;
  try {
    const os::File file(path, os::File::Mode::kRead);
    if (file.size() > limit) throw too_large();
    std::array<char, 65536> chunk{};
    while (const size_t got = file.read(chunk.data(), chunk.size())) {
      bytes.append(chunk.data(), got);
      if (bytes.size() > limit) throw too_large();
    }
  } catch (const std::system_error& error) {
    throw unreadable(path, error);
  }
  return bytes;
}

std::string read_if_there(const std::string& path) {
  try {
    return trim(read_file(path, size_t{1} << 22));
  } catch (const InputError&) {
    return {};
  }
}

bool path_exists(const std::string& path) {
  std::error_code error;
  return fs::exists(path, error);
}

std::string folder_of(const std::string& path) {
  const fs::path parent = fs::path(path).parent_path();
  return parent.empty() ? "." : parent.generic_string();
}

std::string name_of_file(const std::string& path) { return fs::path(path).filename().generic_string(); }

std::string stem_of(const std::string& path) { return fs::path(path).stem().generic_string(); }

std::string resolve_path(const std::string& folder, const std::string& path) {
  const fs::path whole = fs::absolute(fs::path(folder) / path);
  std::error_code error;
  const fs::path parent = fs::weakly_canonical(whole.parent_path(), error);
  return (error ? whole : parent / whole.filename()).generic_string();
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
      const bool hidden = entry.path().filename().generic_string().front() == '.';
      if (!hidden && contains(extensions, lower(entry.path().extension().generic_string()))) {
        found.push_back(entry.path().generic_string());
      }
    }
    if (error) throw InputError(path + ": cannot read the folder: " + error.message());
    if (found.empty()) throw InputError(path + ": the folder holds no " + join(extensions, " or ") + " file");
    std::sort(found.begin(), found.end());
    files.insert(files.end(), found.begin(), found.end());
  }
  return files;
}

std::string library_name(const std::string& part) {
  return "libtapibench-" + part + os::platform().library_suffix;
}

Names companions() {
  Names names;
  for (const char* folder : kCompanionFolders) {
    std::error_code error;
    for (const fs::directory_entry& entry :
         fs::directory_iterator(folder_of(os::program_path()) + "/" + folder, error))
      names.push_back(entry.path().filename().generic_string());
  }
  std::sort(names.begin(), names.end());
  return names;
}

std::string find_companion(const std::string& name) {
  for (const char* folder : kCompanionFolders) {
    std::string path = resolve_path(folder_of(os::program_path()) + "/" + folder, name);
    if (path_exists(path)) return path;
  }
  return {};
}

}  // namespace tapibench
