#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>

#include "tapibench/base/text.hpp"

namespace tapibench {

/// Throws InputError, naming `path`, if it cannot be read or holds over `limit` bytes.
std::string read_file(const std::string& path, size_t limit);
/// A file of /proc or /sys, trimmed; empty if there is none.
std::string read_system_file(const std::string& path);

bool path_exists(const std::string& path);
/// Whether both exist, and are one file.
bool is_same_file(const std::string& a, const std::string& b);
/// The folder part of `path`, or ".".
std::string folder_of(const std::string& path);
/// The file name without its folder and extension.
std::string stem_of(const std::string& path);
/// `path` made absolute, taking it as relative to `folder`.
std::string resolve_path(const std::string& folder, const std::string& path);
void make_folder(const std::string& path);
/// `paths`, with each folder replaced by its files that have one of `extensions`, in name order.
Names expand_folders(const Names& paths, const Names& extensions);
/// The folder that holds the running program.
std::string program_folder();
/// A file installed with the program: beside it, or in its prefix. Empty if it is in neither.
std::string find_companion(const std::string& name);
/// The names of all such files, in order.
Names companions();

}  // namespace tapibench
