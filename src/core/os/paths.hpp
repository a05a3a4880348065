#pragma once

#include <optional>
#include <string>

namespace tapibench::os {

enum class Kind { kMissing, kRegular, kPipe, kOther };

/// A link is followed. Throws std::system_error if that cannot be told.
Kind kind_of(const std::string& path);
/// Whether both exist, and are one file.
bool is_same_file(const std::string& a, const std::string& b);
/// Whether a file's name fits a pattern with `*`, `?` and `[...]`.
bool matches(const std::string& pattern, const std::string& name);

std::string program_path();
std::string temporary_folder();
/// The user's, if they have one.
std::optional<std::string> cache_folder();
/// Where large temporary files go.
std::string scratch_parent();
/// Makes a new folder there, whose name starts with "tapibench-", and which only this user can enter. Throws
/// std::system_error.
std::string make_private_folder();

}  // namespace tapibench::os
