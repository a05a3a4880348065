#include "core/os/paths.hpp"

#include <algorithm>
#include <filesystem>
#include <random>

#include "core/os/environment.hpp"
#include "core/os/windows/win32.hpp"

namespace tapibench::os {
namespace {

std::string with_slashes(std::string path) {
  std::replace(path.begin(), path.end(), '\\', '/');
  return path;
}

}  // namespace

std::string unique_name() {
  std::random_device random;
  return "tapibench-" + std::to_string(uint64_t{random()} << 32 | random());
}

Kind kind_of(const std::string& path) {
  const std::wstring wide = widen(path);
  const std::string full = text_from(
      [&](wchar_t* text, DWORD room) { return ::GetFullPathNameW(wide.c_str(), room, text, nullptr); });
  if (full.rfind(R"(\\.\)", 0) == 0) return full.rfind(R"(\\.\pipe\)", 0) == 0 ? Kind::kPipe : Kind::kOther;
  const DWORD attributes = ::GetFileAttributesW(wide.c_str());
  if (attributes != INVALID_FILE_ATTRIBUTES)
    return (attributes & FILE_ATTRIBUTE_DIRECTORY) != 0 ? Kind::kOther : Kind::kRegular;
  if (::GetLastError() != ERROR_FILE_NOT_FOUND && ::GetLastError() != ERROR_PATH_NOT_FOUND) fail();
  return Kind::kMissing;
}

bool is_same_file(const std::string& a, const std::string& b) {
  std::error_code error;
  return std::filesystem::equivalent(widen(a), widen(b), error);
}

std::string program_path() {
  return with_slashes(
      text_from([](wchar_t* text, DWORD room) { return ::GetModuleFileNameW(nullptr, text, room); }));
}

std::string temporary_folder() {
  std::string path =
      with_slashes(text_from([](wchar_t* text, DWORD room) { return ::GetTempPathW(room, text); }));
  return path.erase(path.find_last_not_of('/') + 1);
}

std::optional<std::string> cache_folder() {
  const auto chosen = variable("XDG_CACHE_HOME");
  return chosen ? chosen : variable("LOCALAPPDATA");
}

std::string scratch_parent() { return temporary_folder(); }

// The temporary folder is the user's own.
std::string make_private_folder() {
  std::string path = temporary_folder() + "/" + unique_name();
  if (::CreateDirectoryW(widen(path).c_str(), nullptr) != FALSE) return path;
  const std::error_code error = code_of(::GetLastError());
  throw std::system_error(error, "cannot make a folder in " + temporary_folder());
}

}  // namespace tapibench::os
