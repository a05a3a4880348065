#include "watch/cvtap/runtime.hpp"

#include <algorithm>
#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <opencv2/core/version.hpp>
#include <vector>

#include "core/os/environment.hpp"
#include "core/os/interposing.hpp"
#include "core/os/library.hpp"
#include "watch/cvtap/direct_calls.hpp"
#include "watch/cvtap/events.hpp"
#include "watch/cvtap/sites.hpp"

namespace tapibench::cvtap {

namespace {

void* symbol_in(const std::string& path, const char* symbol) {
  void* const found = path.empty() ? nullptr : os::symbol_if_loaded(path.c_str(), symbol);
  return found != nullptr &&
                 os::library_at(found) != os::library_at(reinterpret_cast<const void*>(&symbol_in))
             ? found
             : nullptr;
}

std::vector<std::string> opencv_libraries() {
  std::vector<std::string> paths = os::loaded_libraries();
  const auto is_other = [](const std::string& path) { return path.find("libopencv_") == std::string::npos; };
  paths.erase(std::remove_if(paths.begin(), paths.end(), is_other), paths.end());
  return paths;
}

bool has_python_bindings() {
  const std::vector<std::string> paths = os::loaded_libraries();
  return std::any_of(paths.begin(), paths.end(),
                     [](const std::string& path) { return owner_of(path) == Owner::kBindings; });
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
void leave_if_unfit(char** arguments) {
  const Version version = Version::of(nullptr);
  if (version.is_known() && version.passes_in_registers() == kBuiltFor.passes_in_registers()) return;
  std::string list = os::variable("LD_PRELOAD").value_or("");
  const size_t at = list.find(kLibrary);
  if (at == std::string::npos) return;
  const size_t start = list.rfind(':', at) + 1;
  version.note("only its OpenCL calls are seen");
  note_unfit("The program's OpenCV has another ABI than " CV_VERSION ", which tapibench was built for.");
  os::set_variable("LD_PRELOAD", list.erase(start, at + std::strlen(kLibrary) - start).c_str());
  os::start_again(arguments);
}

__attribute__((constructor)) void look_at_opencv(int /*count*/, char** arguments) {
  if (!has_opencv()) return;
  leave_if_unfit(arguments);
  watch_direct_calls();
}

}  // namespace

bool has_opencv() { return !opencv_libraries().empty(); }

const tap::Control* logging_tap() {
  static const auto* const control =
      std::getenv(tap::kLogVariable) != nullptr
          ? static_cast<const tap::Control*>(os::first_symbol(tap::kControlSymbol))
          : nullptr;
  return control;
}

void log_event(uint32_t type, std::string_view head, std::string_view tail) {
  if (const tap::Control* control = logging_tap()) control->append(type, head, tail);
}

// Python loads OpenCV locally, where the search for the next symbol does not reach.
void* find_symbol(const char* symbol, const void* caller) {
  void* found = symbol_in(os::library_at(caller), symbol);
  if (found == nullptr) found = os::next_symbol(symbol);
  for (const std::string& path : found == nullptr ? opencv_libraries() : std::vector<std::string>{}) {
    if (found == nullptr) found = symbol_in(path, symbol);
  }
  os::forget_loader_errors();
  return found;
}

void* find_real(const void* caller) {
  const char* const wrapper = os::symbol_at(__builtin_return_address(0));
  abi_of(caller);
  void* const real = wrapper != nullptr ? find_symbol(wrapper, caller) : nullptr;
  if (real != nullptr) return real;
  // Without the wrapper, the loader would have stopped the program here too.
  std::fprintf(stderr, "symbol lookup error: undefined symbol: %s\n", wrapper != nullptr ? wrapper : "?");
  std::_Exit(127);
}

Abi abi_of(const void* caller) {
  static std::atomic<int> known{-1};
  if (known < 0) {
    const Version version = Version::of(caller);
    const bool is_same = version.major == kBuiltFor.major && version.minor == kBuiltFor.minor &&
                         version.passes_in_registers() == kBuiltFor.passes_in_registers();
    // Python's calls are seen before they reach OpenCV, whichever it is.
    if (!is_same && !has_python_bindings())
      version.note(version.is_known() ? "its calls' arguments are not read, and none can be recorded"
                                      : "only its OpenCL calls are seen");
    known = static_cast<int>(is_same ? Abi::kSame : version.is_known() ? Abi::kNear : Abi::kAlien);
  }
  return static_cast<Abi>(known.load());
}

}  // namespace tapibench::cvtap
