#pragma once

#include <string>
#include <string_view>

#include "watch/tap/record.hpp"

namespace tapibench::cvtap {

/// The tap, if it is loaded and logs. Without it every call is only passed on.
const tap::Control* logging_tap();
void log_event(uint32_t type, std::string_view head, std::string_view tail = {});

/// Under `accelerate`, tells the user why none of this process's calls can be swapped.
void note_unfit(const std::string& why);

/// The real function behind the wrapper that calls this. `caller` is that wrapper's return address.
__attribute__((noinline)) void* find_real(const void* caller);
void* find_symbol(const char* symbol, const void* caller);

/// Whether a shared library of OpenCV's is loaded.
bool has_opencv();

enum class Abi {
  kSame,  ///< The release that this was built for. Arguments can be read.
  kNear,  ///< Its tracing regions are known.
  kAlien,
};
/// Of the OpenCV that `caller` uses, when it is first asked.
Abi abi_of(const void* caller);

}  // namespace tapibench::cvtap
