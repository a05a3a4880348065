#pragma once

// What the CUDA runtime needs of the operating system. Only on Linux does it find a driver.

#include <string>

#if defined(__linux__)
#include <dlfcn.h>
#include <sys/stat.h>
#include <unistd.h>
#endif

namespace tapibench {
namespace runtime {
namespace cuda {

#if defined(__linux__)
// It stays loaded. Null if it cannot be.
inline void* open_library(const std::string& name) { return dlopen(name.c_str(), RTLD_NOW | RTLD_LOCAL); }
inline void* find_symbol(void* library, const char* name) { return dlsym(library, name); }
inline void make_private_folder(const std::string& path) { mkdir(path.c_str(), S_IRWXU); }
inline long process_id() { return getpid(); }
#else
inline void* open_library(const std::string&) { return nullptr; }
inline void* find_symbol(void*, const char*) { return nullptr; }
inline void make_private_folder(const std::string&) {}
inline long process_id() { return 0; }
#endif

}  // namespace cuda
}  // namespace runtime
}  // namespace tapibench
