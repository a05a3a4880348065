#include "core/base/files.hpp"

#include <algorithm>
#include <array>
#include <filesystem>
#include <system_error>

#include "core/base/error.hpp"
#include "core/base/units.hpp"
#include "core/os/file.hpp"
#include "core/os/paths.hpp"
#include "core/os/platform.hpp"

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

std::string start_of_file(const std::string& path) {
  std::string start(256, '\0');
  try {
    start.resize(os::File(path, os::File::Mode::kRead).read(start.data(), start.size()));
  } catch (const std::system_error& error) {
    throw unreadable(path, error);
  }
  return start;
}

bool path_exists(const std::string& path) {
  std::error_code error;
  return fs::exists(fs::u8path(path), error);
}

bool is_folder(const std::string& path) {
  std::error_code error;
  return fs::is_directory(fs::u8path(path), error);
}

bool is_plain_file(const std::string& path) {
  std::error_code error;
  return fs::is_regular_file(fs::u8path(path), error);
}

std::string folder_of(const std::string& path) {
  const fs::path parent = fs::u8path(path).parent_path();
  return parent.empty() ? "." : parent.generic_u8string();
}

std::string name_of_file(const std::string& path) { return fs::u8path(path).filename().u8string(); }

std::string stem_of(const std::string& path) { return fs::u8path(path).stem().u8string(); }

std::string extension_of(const std::string& path) { return lower(fs::u8path(path).extension().u8string()); }

std::string join_path(const std::string& folder, const std::string& name) {
  return (fs::u8path(folder) / fs::u8path(name)).generic_u8string();
}

std::string native_path(const std::string& path) { return fs::u8path(path).make_preferred().u8string(); }

std::string real_path(const std::string& path) {
  std::error_code error;
  return fs::canonical(fs::u8path(path), error).generic_u8string();
}

std::string resolve_path(const std::string& folder, const std::string& path) {
  const fs::path whole = fs::absolute(fs::u8path(folder) / fs::u8path(path));
  std::error_code error;
  const fs::path parent = fs::weakly_canonical(whole.parent_path(), error);
  return (error ? whole : parent / whole.filename()).generic_u8string();
}

void make_folder(const std::string& path) {
  std::error_code error;
  fs::create_directories(fs::u8path(path), error);
  if (error) throw InputError(path + ": cannot create the folder: " + error.message());
}

void remove_file(const std::string& path) {
  std::error_code ignored;
  fs::remove(fs::u8path(path), ignored);
}

void remove_folder(const std::string& path) {
  std::error_code ignored;
  fs::remove_all(fs::u8path(path), ignored);
}

void copy_permissions(const std::string& from, const std::string& to) {
  std::error_code ignored;
  fs::permissions(fs::u8path(to), fs::status(fs::u8path(from), ignored).permissions() & fs::perms::all,
                  ignored);
}

Names names_in(const std::string& folder) {
  Names names;
  std::error_code error;
  for (fs::directory_iterator entry(fs::u8path(folder), error), end; entry != end; entry.increment(error))
    names.push_back(entry->path().filename().u8string());
  if (error) throw InputError(folder + ": cannot read the folder: " + error.message());
  std::sort(names.begin(), names.end());
  return names;
}

Names names_if_there(const std::string& folder) {
  try {
    return names_in(folder);
  } catch (const InputError&) {
    return {};
  }
}

Names expand_folders(const Names& paths, const Names& extensions) {
  Names files;
  for (const std::string& path : paths) {
    if (!is_folder(path)) {
      files.push_back(path);
      continue;
    }
    const size_t before = files.size();
    for (const std::string& name : names_in(path)) {
      if (name.front() != '.' && contains(extensions, extension_of(name)))
        files.push_back(join_path(path, name));
    }
    if (files.size() == before)
      throw InputError(path + ": the folder holds no " + join(extensions, " or ") + " file");
  }
  return files;
}

std::string program_folder() { return folder_of(os::program_path()); }

std::string library_name(const std::string& part) {
  return "libtapibench-" + part + os::platform().library_suffix;
}

Names companions() {
  Names names;
  for (const char* folder : kCompanionFolders) {
    for (std::string& name : names_if_there(program_folder() + "/" + folder))
      names.push_back(std::move(name));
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
