#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>

#include "core/base/error.hpp"
#include "core/base/text.hpp"

namespace tapibench {

/// Throws InputError, naming `path`, if it cannot be read or holds over `limit` bytes.
std::string read_file(const std::string& path, size_t limit);
/// A small file, trimmed; empty if it cannot be read.
std::string read_if_there(const std::string& path);
/// The first 64 bytes, which are enough to tell its kind. Throws InputError if it cannot be read.
std::string start_of_file(const std::string& path);
InputError unreadable(const std::string& path, const std::system_error& error);

// Use these, and not std::filesystem, which on Windows does not take a string as UTF-8. The paths that they
// return have forward slashes on every system.
bool path_exists(const std::string& path);
bool is_folder(const std::string& path);
bool is_plain_file(const std::string& path);
/// The folder part of `path`, or ".".
std::string folder_of(const std::string& path);
std::string name_of_file(const std::string& path);
/// The file name without its folder and extension.
std::string stem_of(const std::string& path);
/// With its dot, in lower case.
std::string extension_of(const std::string& path);
/// `name` in `folder`, as they are spelled.
std::string join_path(const std::string& folder, const std::string& name);
/// With the system's own separators.
std::string native_path(const std::string& path);
/// Absolute, with its links followed. Empty if there is no such file.
std::string real_path(const std::string& path);
/// `path` made absolute, taking it as relative to `folder`.
std::string resolve_path(const std::string& folder, const std::string& path);
void make_folder(const std::string& path);
/// These three do what they can, and report nothing.
void remove_file(const std::string& path);
void remove_folder(const std::string& path);
void copy_permissions(const std::string& from, const std::string& to);
/// What a folder holds, in order. Throws InputError if it cannot be read.
Names names_in(const std::string& folder);
/// The same, but nothing if it cannot.
Names names_if_there(const std::string& folder);
/// `paths`, with each folder replaced by its files that have one of `extensions`, in name order.
Names expand_folders(const Names& paths, const Names& extensions);
std::string program_folder();
/// "libtapibench-tap.so" for "tap".
std::string library_name(const std::string& part);
/// A file installed with the program: beside it, or in its prefix. Empty if it is in neither.
std::string find_companion(const std::string& name);
/// The names of all such files, in order.
Names companions();

}  // namespace tapibench
