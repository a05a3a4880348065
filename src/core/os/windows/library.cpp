#include "core/os/library.hpp"

#include <algorithm>
#include <stdexcept>

#include "core/os/windows/win32.hpp"
// It needs windows.h first.
#include <psapi.h>

namespace tapibench::os {
namespace {

HMODULE load(const std::string& path) {
  std::wstring wide = widen(path);
  std::replace(wide.begin(), wide.end(), L'/', L'\\');
  HMODULE module = ::LoadLibraryW(wide.c_str());
  if (module != nullptr) ::GetModuleHandleExW(GET_MODULE_HANDLE_EX_FLAG_PIN, wide.c_str(), &module);
  return module;
}

std::string path_of(HMODULE module) {
  return text_from([&](wchar_t* text, DWORD room) { return ::GetModuleFileNameW(module, text, room); });
}

HMODULE module_at(const void* address) {
  HMODULE module = nullptr;
  ::GetModuleHandleExW(GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS | GET_MODULE_HANDLE_EX_FLAG_UNCHANGED_REFCOUNT,
                       static_cast<const wchar_t*>(address), &module);
  return module;
}

}  // namespace

Library::Library(const std::string& path, bool /*lenient*/) : handle_(load(path)) {
  if (handle_ != nullptr) return;
  const DWORD error = ::GetLastError();
  throw std::runtime_error(
      path + ": " +
      (error == ERROR_MOD_NOT_FOUND ? "it, or a DLL that it needs, is missing" : code_of(error).message()));
}

std::optional<Library> Library::try_to_load(const std::string& path) {
  Library library;
  library.handle_ = load(path);
  return library.handle_ != nullptr ? std::optional(library) : std::nullopt;
}

void* Library::address_of(const char* name) const {
  return reinterpret_cast<void*>(::GetProcAddress(static_cast<HMODULE>(handle_), name));
}

std::string library_at(const void* address) {
  HMODULE module = module_at(address);
  return module != nullptr ? path_of(module) : "";
}

// A program names the DLL of each function that it imports, so none stands before another.
std::string next_library_with(const char* /*function*/) { return {}; }

std::vector<std::string> loaded_libraries() {
  std::vector<HMODULE> modules(4096);
  DWORD bytes = 0;
  ::EnumProcessModules(::GetCurrentProcess(), modules.data(),
                       static_cast<DWORD>(modules.size() * sizeof(HMODULE)), &bytes);
  modules.resize(std::min(modules.size(), bytes / sizeof(HMODULE)));
  std::vector<std::string> paths;
  for (HMODULE module : modules) {
    if (module != ::GetModuleHandleW(nullptr)) paths.push_back(path_of(module));
  }
  return paths;
}

}  // namespace tapibench::os
