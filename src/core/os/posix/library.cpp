#include "core/os/library.hpp"

#include <dlfcn.h>
#include <link.h>

#include <stdexcept>

namespace tapibench::os {

Library::Library(const std::string& path, bool lenient)
    : handle_(::dlopen(path.c_str(), (lenient ? RTLD_LAZY : RTLD_NOW) | RTLD_LOCAL)) {
  if (handle_ == nullptr) throw std::runtime_error(::dlerror());
}

std::optional<Library> Library::try_to_load(const std::string& path) {
  Library library;
  library.handle_ = ::dlopen(path.c_str(), RTLD_LAZY | RTLD_LOCAL);
  return library.handle_ != nullptr ? std::optional(library) : std::nullopt;
}

void* Library::address_of(const char* name) const { return ::dlsym(handle_, name); }

std::string library_at(const void* address) {
  Dl_info info{};
  return ::dladdr(address, &info) != 0 ? info.dli_fname : "";
}

std::string next_library_with(const char* function) {
  const void* const next = ::dlsym(RTLD_NEXT, function);
  return next != nullptr ? library_at(next) : "";
}

std::vector<std::string> loaded_libraries() {
  std::vector<std::string> paths;
  ::dl_iterate_phdr(
      [](dl_phdr_info* info, size_t, void* into) {
        static_cast<decltype(paths)*>(into)->emplace_back(info->dlpi_name);
        return 0;
      },
      &paths);
  return paths;
}

}  // namespace tapibench::os
