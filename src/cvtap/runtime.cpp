#include "runtime.hpp"

#include <dlfcn.h>
#include <link.h>
#include <unistd.h>

#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <ctime>
#include <opencv2/core/version.hpp>
#include <vector>

#include "tapibench/cvtap/events.hpp"

namespace tapibench::cvtap {

namespace {

bool is_ours(const void* address) {
  Dl_info own{};
  Dl_info other{};
  ::dladdr(reinterpret_cast<const void*>(&is_ours), &own);
  return ::dladdr(address, &other) != 0 && other.dli_fbase == own.dli_fbase;
}

void* symbol_in(const char* path, const char* symbol) {
  void* const library = ::dlopen(path, RTLD_LAZY | RTLD_NOLOAD);  // It stays open, so its functions stay too.
  void* const found = library != nullptr ? ::dlsym(library, symbol) : nullptr;
  return found != nullptr && !is_ours(found) ? found : nullptr;
}

std::vector<std::string> opencv_libraries() {
  std::vector<std::string> paths;
  ::dl_iterate_phdr(
      [](dl_phdr_info* info, size_t /*size*/, void* into) {
        if (std::strstr(info->dlpi_name, "libopencv_") != nullptr)
          static_cast<std::vector<std::string>*>(into)->emplace_back(info->dlpi_name);
        return 0;
      },
      &paths);
  return paths;
}

struct Version {
  int major = 0;
  int minor = 0;
  int revision = 0;

  static Version of(const void* caller) {
    const auto ask = [&](const char* symbol) {
      void* const function = find_symbol(symbol, caller);
      return function != nullptr ? reinterpret_cast<int (*)()>(function)() : 0;
    };
    return {ask("_ZN2cv15getVersionMajorEv"), ask("_ZN2cv15getVersionMinorEv"),
            ask("_ZN2cv18getVersionRevisionEv")};
  }
  /// Since 4.5.4 a Point or a Rect is passed in registers, under the same symbols as before.
  bool passes_in_registers() const { return major * 10000 + minor * 100 + revision >= 40504; }
  bool is_known() const { return major >= 3 && major <= 5; }
  void note(const std::string& consequence) const {
    const std::string name =
        major > 0 ? "OpenCV " + std::to_string(major) + "." + std::to_string(minor) : "an unknown OpenCV";
    log_event(kNoteEvent, "The program uses " + name +
                              ", and tapibench was built for " CV_VERSION ", whose ABI differs, so " +
                              consequence + ". Build tapibench against the program's OpenCV.");
  }
};

constexpr Version kBuiltFor{CV_VERSION_MAJOR, CV_VERSION_MINOR, CV_VERSION_REVISION};

/// A wrapper cannot even pass on the arguments of such an OpenCV. So a program that links one is started
/// again, before any of its code has run, without this library.
__attribute__((constructor)) void leave_if_unfit(int /*count*/, char** arguments) {
  if (opencv_libraries().empty()) return;
  const Version version = Version::of(nullptr);
  if (version.is_known() && version.passes_in_registers() == kBuiltFor.passes_in_registers()) return;
  const char* const preloaded = std::getenv("LD_PRELOAD");
  std::string list = preloaded != nullptr ? preloaded : "";
  const size_t at = list.find(kLibrary);
  if (at == std::string::npos) return;
  const size_t start = list.rfind(':', at) + 1;
  version.note("only its OpenCL calls are seen");
  ::setenv("LD_PRELOAD", list.erase(start, at + std::strlen(kLibrary) - start).c_str(), 1);
  std::vector<char> path(4096);
  if (::readlink("/proc/self/exe", path.data(), path.size() - 1) > 0) ::execv(path.data(), arguments);
}

}  // namespace

const tap::Control* logging_tap() {
  static const auto* const control =
      std::getenv(tap::kLogVariable) != nullptr
          ? static_cast<const tap::Control*>(::dlsym(RTLD_DEFAULT, tap::kControlSymbol))
          : nullptr;
  return control;
}

void log_event(uint32_t type, std::string_view head, std::string_view tail) {
  if (const tap::Control* control = logging_tap()) control->append(type, head, tail);
}

int64_t now_ns() {
  timespec time{};
  ::clock_gettime(CLOCK_MONOTONIC, &time);
  return int64_t{time.tv_sec} * 1000000000 + time.tv_nsec;
}

// Python loads OpenCV locally, where RTLD_NEXT does not reach.
void* find_symbol(const char* symbol, const void* caller) {
  Dl_info info{};
  void* found =
      caller != nullptr && ::dladdr(caller, &info) != 0 ? symbol_in(info.dli_fname, symbol) : nullptr;
  if (found == nullptr) found = ::dlsym(RTLD_NEXT, symbol);
  for (const std::string& path : found == nullptr ? opencv_libraries() : std::vector<std::string>{}) {
    if (found == nullptr) found = symbol_in(path.c_str(), symbol);
  }
  ::dlerror();  // The program must not find our failures there.
  return found;
}

void* find_real(const void* caller) {
  Dl_info wrapper{};
  ::dladdr(__builtin_return_address(0), &wrapper);
  abi_of(caller);
  void* const real = wrapper.dli_sname != nullptr ? find_symbol(wrapper.dli_sname, caller) : nullptr;
  if (real != nullptr) return real;
  // Without the wrapper, the loader would have stopped the program here too.
  std::fprintf(stderr, "symbol lookup error: undefined symbol: %s\n",
               wrapper.dli_sname != nullptr ? wrapper.dli_sname : "?");
  ::_exit(127);
}

Abi abi_of(const void* caller) {
  static std::atomic<int> known{-1};
  if (known < 0) {
    const Version version = Version::of(caller);
    const bool is_same = version.major == kBuiltFor.major && version.minor == kBuiltFor.minor &&
                         version.passes_in_registers() == kBuiltFor.passes_in_registers();
    if (!is_same)
      version.note(version.is_known() ? "its calls' arguments are not read, and none can be recorded"
                                      : "only its OpenCL calls are seen");
    known = static_cast<int>(is_same ? Abi::kSame : version.is_known() ? Abi::kNear : Abi::kAlien);
  }
  return static_cast<Abi>(known.load());
}

}  // namespace tapibench::cvtap
